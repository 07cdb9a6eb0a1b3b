# With Workload Identity Federation for GKE, the pods need no key. Grant this account the bucket:
#
#   pool=projects/PROJECT_NUMBER/locations/global/workloadIdentityPools/PROJECT.svc.id.goog
#   for role in objectCreator objectViewer; do
#     gcloud storage buckets add-iam-policy-binding gs://BUCKET --role roles/storage.$role \
#       --member principal://iam.googleapis.com/$pool/subject/ns/NAMESPACE/sa/gcsink
#   done
#
# To act as an IAM service account instead, name it in the annotation
# iam.gke.io/gcp-service-account and grant this account roles/iam.workloadIdentityUser on it.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: gcsink
automountServiceAccountToken: false
