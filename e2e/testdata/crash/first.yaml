resources:
- name: api
  type: deploymentmanager.v2.virtual.enableService
  properties: {consumerId: "project:test-project", serviceName: pubsub.googleapis.com}
- name: events
  type: pubsub.v1.topic
  properties: {topic: events}
  metadata: {dependsOn: [api]}
- name: old-events
  type: pubsub.v1.topic
  properties: {topic: old-events}
- name: files
  type: storage.v1.bucket
  properties: {location: US, labels: {stage: first}}
- name: net
  type: compute.v1.network
  properties: {autoCreateSubnetworks: false}
- name: allow-web
  type: compute.v1.firewall
  properties:
    network: $(ref.net.selfLink)
    sourceRanges: [10.0.0.0/8]
    allowed: [{IPProtocol: tcp, ports: ["80"]}]
- name: subnet
  type: compute.v1.subnetwork
  properties: {region: us-central1, network: $(ref.net.selfLink), ipCidrRange: 10.1.0.0/24, description: first}

- name: web-account
  type: iam.v1.serviceAccount
  properties: {accountId: web-first}
- name: web-logs
  type: gcp-types/cloudresourcemanager-v1:virtual.projects.iamMemberBinding
  properties: {resource: test-project, role: roles/logging.logWriter, member: "serviceAccount:$(ref.web-account.email)"}
- name: web
  type: gcp-types/run-v2:projects.locations.services
  properties:
    location: us-central1
    template: {serviceAccount: $(ref.web-account.email), containers: [{image: "web:1"}]}
  accessControl: {gcpIamPolicy: {bindings: [{role: roles/run.invoker, members: [allUsers]}]}}

- name: worker-account
  type: iam.v1.serviceAccount
  properties: {accountId: worker, displayName: First}
- name: worker-browses
  type: gcp-types/cloudresourcemanager-v1:virtual.projects.iamMemberBinding
  properties: {resource: test-project, role: roles/browser, member: "serviceAccount:$(ref.worker-account.email)"}
- name: worker
  type: gcp-types/run-v1:namespaces.services
  properties:
    location: europe-west1
    spec: {template: {spec: {serviceAccountName: $(ref.worker-account.email), containers: [{image: "worker:1"}]}}}
