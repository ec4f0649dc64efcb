- type: iam.v1.serviceAccount
  properties: |
    accountId: runner
    displayName: First
    description: Runs the shop
  resource: google_service_account
  arguments: |
    project: $project
    account_id: runner
    display_name: First
    description: Runs the shop
  edits:
  - {name: display name, both: [First, Second]}
  - {name: description, both: [shop, store]}

- type: gcp-types/iam-v1:projects.roles
  properties: |
    parent: projects/$project
    roleId: auditor
    role: {title: First, stage: GA, includedPermissions: [run.services.get]}
  resource: google_project_iam_custom_role
  arguments: |
    project: $project
    role_id: auditor
    title: First
    permissions: [run.services.get]
  edits:
  - {name: title, both: [First, Second]}
  - {name: permission, both: [run.services.get, "run.jobs.get, run.services.get"]}

- type: gcp-types/cloudresourcemanager-v1:virtual.projects.iamMemberBinding
  properties: |
    resource: $project
    role: roles/viewer
    member: user:first@example.com
  resource: google_project_iam_member
  arguments: |
    project: $project
    role: roles/viewer
    member: user:first@example.com
  edits:
  - {name: role, both: [viewer, editor]}
  - {name: member, both: [first, second]}

- type: gcp-types/storage-v1:virtual.buckets.iamMemberBinding
  needs:
  - 'POST storage.googleapis.com/storage/v1/b?project=$project {"name": "$project"}'
  properties: |
    bucket: $project
    role: roles/storage.objectViewer
    member: user:first@example.com
  resource: google_storage_bucket_iam_member
  arguments: |
    bucket: $project
    role: roles/storage.objectViewer
    member: user:first@example.com
  edits:
  - {name: role, both: [Viewer, Admin]}
  - {name: member, both: [first, second]}

- type: gcp-types/accesscontextmanager-v1:accessPolicies.accessLevels
  properties: |
    parent: accessPolicies/$number
    name: accessPolicies/$number/accessLevels/office
    title: First
    basic: {conditions: [{ipSubnetworks: [192.0.2.0/24]}]}
  resource: google_access_context_manager_access_level
  arguments: |
    parent: accessPolicies/$number
    name: accessPolicies/$number/accessLevels/office
    title: First
    basic: {conditions: [{ip_subnetworks: [192.0.2.0/24]}]}
  edits:
  - {name: title, both: [First, Second]}
  - {name: range, both: [192.0.2.0, 198.51.100.0]}

- type: gcp-types/logging-v2:projects.sinks
  properties: |
    sink: subject
    uniqueWriterIdentity: true
    destination: storage.googleapis.com/first
    filter: severity>=ERROR
  resource: google_logging_project_sink
  arguments: |
    project: $project
    name: subject
    destination: storage.googleapis.com/first
    filter: severity>=ERROR
  edits:
  - {name: filter, both: [ERROR, WARNING]}
  - {name: destination, both: [first, second]}

- type: gcp-types/monitoring-v3:projects.alertPolicies
  properties: |
    displayName: First
    combiner: OR
    conditions: [{displayName: Silent, conditionAbsent: {duration: 300s, filter: resource.type="gce_instance"}}]
  resource: google_monitoring_alert_policy
  arguments: |
    project: $project
    display_name: First
    combiner: OR
    conditions: [{display_name: Silent, condition_absent: {duration: 300s, filter: resource.type="gce_instance"}}]
  edits:
  - {name: display name, both: [First, Second]}
  - {name: duration, both: [300s, 600s]}

- type: gcp-types/monitoring-v3:projects.notificationChannels
  properties: |
    displayName: First
    type: email
    labels: {email_address: old@example.com}
  resource: google_monitoring_notification_channel
  arguments: |
    project: $project
    display_name: First
    type: email
    labels: {email_address: old@example.com}
  edits:
  - {name: display name, both: [First, Second]}
  - {name: address, both: [old@, new@]}
