resources:
- name: example-function-runner
  type: gcp-types/iam-v1:projects.serviceAccounts
  properties:
    accountId: example-function-runner
- name: example-function
  type: gcp-types/cloudfunctions-v2:projects.locations.functions
  properties:
    location: us-central1
    buildConfig:
      runtime: python313
      entryPoint: main
      source:
        storageSource:  # a zip file of your code
          bucket: FILL_IN
          object: FILL_IN
    serviceConfig:
      serviceAccountEmail: $(ref.example-function-runner.email)
      maxInstanceCount: 3
---
resources:
- name: example-function-runner
  type: gcp-types/iam-v1:projects.serviceAccounts
  properties:
    accountId: example-function-runner
- name: example-function
  type: gcp-types/cloudfunctions-v1:projects.locations.functions
  properties:
    location: us-central1
    runtime: python312
    entryPoint: main
    sourceArchiveUrl: gs://FILL_IN/FILL_IN.zip  # your code
    serviceAccountEmail: $(ref.example-function-runner.email)
    httpsTrigger:
      securityLevel: SECURE_ALWAYS
