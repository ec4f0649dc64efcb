resources:
- name: example-logger
  type: gcp-types/iam-v1:projects.serviceAccounts
  properties:
    accountId: example-logger
- name: example-grant
  type: gcp-types/cloudresourcemanager-v3:virtual.projects.iamMemberBinding
  properties:
    resource: $(ref.example-logger.projectId)
    role: roles/logging.logWriter
    member: serviceAccount:$(ref.example-logger.email)
