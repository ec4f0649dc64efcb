resources:
- name: example-account
  type: gcp-types/iam-v1:projects.serviceAccounts
  properties:
    accountId: example-account
    displayName: Example
---
resources:
- name: example-role
  type: gcp-types/iam-v1:projects.roles
  properties:
    roleId: exampleBucketLister
    title: Bucket lister
    stage: GA
    includedPermissions:
    - storage.buckets.list
