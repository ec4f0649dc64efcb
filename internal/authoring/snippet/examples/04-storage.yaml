resources:
# This only reads the project. Bucket names are global, so the project's id goes into the name.
- name: project
  action: gcp-types/cloudresourcemanager-v3:cloudresourcemanager.projects.get
- name: example-bucket
  type: gcp-types/storage-v1:buckets
  properties:
    name: $(ref.project.projectId)-example
    location: US
    iamConfiguration:
      uniformBucketLevelAccess:
        enabled: true
      publicAccessPrevention: enforced
---
resources:
# This only reads the project. Bucket names are global, so the project's id goes into the name.
- name: project
  action: gcp-types/cloudresourcemanager-v3:cloudresourcemanager.projects.get
- name: example-bucket
  type: gcp-types/storage-v1:buckets
  properties:
    name: $(ref.project.projectId)-example
    location: US
    iamConfiguration:
      uniformBucketLevelAccess:
        enabled: true
      publicAccessPrevention: enforced
- name: example-reader
  type: gcp-types/iam-v1:projects.serviceAccounts
  properties:
    accountId: example-reader
- name: example-bucket-grant
  type: gcp-types/storage-v1:virtual.buckets.iamMemberBinding
  properties:
    bucket: $(ref.example-bucket.name)
    role: roles/storage.objectViewer
    member: serviceAccount:$(ref.example-reader.email)
