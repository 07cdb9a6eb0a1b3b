# Set the image and the bucket, then: kubectl apply -k packaging/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - service-account.yaml
  - service.yaml
  - stateful-set.yaml
  - disruption-budget.yaml
images:
  - name: gcsink
    newName: REGION-docker.pkg.dev/PROJECT/REPOSITORY/gcsink
    newTag: VERSION
configMapGenerator:
  - name: gcsink-environment
    literals:
      - GCSINK_BUCKET=
  - name: gcsink-configuration
    files:
      - gcsink.conf
generatorOptions:
  # drain-job.yaml finds them by name. After a change: kubectl rollout restart statefulset/gcsink
  disableNameSuffixHash: true
