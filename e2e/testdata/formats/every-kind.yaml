resources:
- name: api
  type: deploymentmanager.v2.virtual.enableService
  properties: {consumerId: "project:test-project", serviceName: pubsub.googleapis.com}
- name: my-run
  type: deploymentmanager.v2beta.typeProvider
  properties: {descriptorUrl: "https://run.googleapis.com/$discovery/rest?version=v2"}
- name: account
  type: iam.v1.serviceAccount
  properties: {accountId: web-account}
- name: web
  type: test-project/my-run:projects.locations.services
  properties:
    location: us-central1
    template:
      serviceAccount: $(ref.account.email)
      containers: [{image: "web:1", env: [{name: DB, value: $(secret.db)}]}]
  metadata: {ignoreChanges: ["template.containers[*].image"]}
  accessControl: {gcpIamPolicy: {bindings: [{role: roles/run.invoker, members: [allUsers]}]}}
- name: logs
  type: gcp-types/cloudresourcemanager-v1:virtual.projects.iamMemberBinding
  properties: {resource: test-project, role: roles/logging.logWriter, member: "serviceAccount:$(ref.account.email)"}
- name: there-first
  type: gcp-types/cloudresourcemanager-v1:virtual.projects.iamMemberBinding
  properties: {resource: test-project, role: roles/browser, member: "user:first@example.com"}
- name: theirs
  type: storage.v1.bucket
  properties: {location: US}
- name: events
  type: test-project/registered:projects.topics
- name: hello
  action: gcp-types/pubsub-v1:pubsub.projects.topics.publish
  properties: {topic: $(ref.events.name), messages: [{data: aGVsbG8=}]}
- name: goodbye
  action: gcp-types/pubsub-v1:pubsub.projects.topics.publish
  properties: {topic: $(ref.events.name), messages: [{data: Ynll}]}
  metadata: {runtimePolicy: [DELETE]}
outputs:
- {name: url, value: $(ref.web.uri)}
