resources:
- name: example-runner
  type: gcp-types/iam-v1:projects.serviceAccounts
  properties:
    accountId: example-runner
# Only callers with roles/run.invoker get in.
- name: example-service
  type: gcp-types/run-v2:projects.locations.services
  properties:
    location: us-central1
    template:
      serviceAccount: $(ref.example-runner.email)
      scaling:
        maxInstanceCount: 3
      containers:
      - image: us-docker.pkg.dev/cloudrun/container/hello
---
resources:
- name: example-worker
  type: gcp-types/iam-v1:projects.serviceAccounts
  properties:
    accountId: example-worker
- name: example-job
  type: gcp-types/run-v2:projects.locations.jobs
  properties:
    location: us-central1
    template:
      template:
        serviceAccount: $(ref.example-worker.email)
        maxRetries: 1
        containers:
        - image: us-docker.pkg.dev/cloudrun/container/job
---
resources:
- name: example-runner
  type: gcp-types/iam-v1:projects.serviceAccounts
  properties:
    accountId: example-runner
# Only callers with roles/run.invoker get in.
- name: example-service
  type: gcp-types/run-v1:namespaces.services
  properties:
    location: us-central1
    apiVersion: serving.knative.dev/v1
    kind: Service
    spec:
      template:
        spec:
          serviceAccountName: $(ref.example-runner.email)
          containers:
          - image: us-docker.pkg.dev/cloudrun/container/hello
