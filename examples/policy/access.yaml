# Who may be given what. docs/operate/policy.md explains these files.
rules:
- name: no-public-access
  match: grant
  require: '!(grant.member in ["allUsers", "allAuthenticatedUsers"])'
  message: Nothing is granted to everyone.

- name: no-public-access
  match: run-v2:projects.locations.services
  require: '!resource.?invokerIamDisabled.orValue(false)'
  message: A service checks its callers with IAM.

# Without this, a bucket's objects could be made public one by one.
- name: no-public-access
  match: storage-v1:buckets
  require: resource.?iamConfiguration.?uniformBucketLevelAccess.?enabled.orValue(false)
  message: Set iamConfiguration.uniformBucketLevelAccess.enabled.

- name: no-basic-roles
  match: grant
  require: '!(grant.role in ["roles/owner", "roles/editor", "roles/viewer", "roles/admin", "roles/writer", "roles/reader"])'
  message: Grant a role for one service, not a basic role.
