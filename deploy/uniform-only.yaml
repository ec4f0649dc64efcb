# The uniform API alone: no database, and nothing runs between requests.
# Set the account and the image, put a token in the secret gateway-token, let the account read it, and run:
#   gcloud run services replace deploy/uniform-only.yaml --region us-central1
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: gateway
  annotations:
    # The gateway checks its callers itself.
    run.googleapis.com/invoker-iam-disabled: "true"
spec:
  template:
    spec:
      serviceAccountName: gateway@my-host-project.iam.gserviceaccount.com
      containers:
      - image: us-central1-docker.pkg.dev/my-host-project/images/gateway:1
        env:
        - name: GATEWAY_UNIFORM_ONLY
          value: "true"
        - name: GATEWAY_TOKEN
          valueFrom:
            secretKeyRef: {name: gateway-token, key: latest}
