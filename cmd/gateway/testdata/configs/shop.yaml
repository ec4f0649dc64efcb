resources:
- name: shop-account
  type: gcp-types/iam-v1:projects.serviceAccounts
  properties:
    accountId: shop-account
- name: web
  type: gcp-types/run-v2:projects.locations.services
  properties:
    location: us-central1
    template:
      serviceAccount: $(ref.shop-account.email)
      containers:
      - image: gcr.io/my-project/web:1
  accessControl:
    gcpIamPolicy:
      bindings:
      - role: roles/run.invoker
        members: [allUsers]
outputs:
- name: account
  value: $(ref.shop-account.email)
