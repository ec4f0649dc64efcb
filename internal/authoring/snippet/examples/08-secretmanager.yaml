resources:
- name: example-secret
  type: gcp-types/secretmanager-v1:projects.secrets
  properties:
    replication:
      automatic: {}
---
resources:
- name: example-secret
  type: gcp-types/secretmanager-v1:projects.secrets
  properties:
    replication:
      automatic: {}
- name: example-secret-value
  type: gcp-types/secretmanager-v1:projects.secrets.versions
  properties:
    parent: $(ref.example-secret.name)
    generate:
      length: 32
