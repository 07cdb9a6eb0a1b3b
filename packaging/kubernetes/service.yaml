# Headless: senders balance over gcsink-0.gcsink, gcsink-1.gcsink and so on by themselves.
apiVersion: v1
kind: Service
metadata:
  name: gcsink
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: gcsink
  ports:
    - {name: forward, port: 24224}
    - {name: metrics, port: 24231}
