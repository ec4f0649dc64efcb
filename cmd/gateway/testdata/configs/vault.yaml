resources:
- name: api-key
  type: gcp-types/secretmanager-v1:projects.secrets
  properties:
    replication: {automatic: {}}
