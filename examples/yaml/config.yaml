# A Cloud Run service that runs as its own account and that anyone may call.
resources:
- name: hello-account
  type: gcp-types/iam-v1:projects.serviceAccounts
  properties:
    accountId: hello-account
    displayName: Runs the hello service

- name: hello
  type: gcp-types/run-v2:projects.locations.services
  properties:
    location: us-central1
    template:
      # The reference also makes the service wait for its account.
      serviceAccount: $(ref.hello-account.email)
      containers:
      - image: us-docker.pkg.dev/cloudrun/container/hello
  accessControl:
    gcpIamPolicy:
      bindings:
      - role: roles/run.invoker
        members:
        - allUsers

outputs:
- name: url
  value: $(ref.hello.uri)
