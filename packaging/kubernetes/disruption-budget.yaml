apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gcsink
spec:
  maxUnavailable: 1
  # A replica with a full buffer is unready, and its volume follows it to the next node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: gcsink
