- {name: net, type: compute.v1.network, properties: {autoCreateSubnetworks: false}}
- {name: apps, type: compute.v1.subnetwork, properties: {region: us-east1, network: $(ref.net.selfLink), ipCidrRange: 10.0.0.0/24}}
- name: peering-range
  type: compute.v1.globalAddress
  properties: {purpose: VPC_PEERING, addressType: INTERNAL, prefixLength: 20, network: $(ref.net.selfLink)}
- name: peering
  type: gcp-types/servicenetworking-v1:services.connections
  properties: {network: $(ref.net.selfLink), reservedPeeringRanges: [$(ref.peering-range.name)]}
- {name: door, type: compute.v1.address, properties: {region: us-east1}}
- name: bastion
  type: compute.v1.instance
  properties:
    zone: us-east1-b
    machineType: zones/us-east1-b/machineTypes/e2-small
    disks: [{boot: true, autoDelete: true, initializeParams: {diskSizeGb: 10}}]
    networkInterfaces: [{subnetwork: $(ref.apps.selfLink), accessConfigs: [{natIP: $(ref.door.address)}]}]
- name: sql
  type: gcp-types/sqladmin-v1:instances
  properties:
    region: us-east1
    databaseVersion: POSTGRES_16
    settings: {tier: db-f1-micro, ipConfiguration: {privateNetwork: projects/test-project/global/networks/net}}
  metadata: {dependsOn: [peering]}
- {name: app, type: "gcp-types/sqladmin-v1:users", properties: {instance: $(ref.sql.name), password: $(ref.password.value)}}
- {name: runner, type: iam.v1.serviceAccount, properties: {accountId: web-runner}}
- name: sql-client
  type: gcp-types/cloudresourcemanager-v1:virtual.projects.iamMemberBinding
  properties: {resource: test-project, role: roles/cloudsql.client, member: "serviceAccount:$(ref.runner.email)"}
- name: db-password
  type: gcp-types/secretmanager-v1:projects.secrets
  properties: {replication: {automatic: {}}}
  accessControl: {gcpIamPolicy: {bindings: [{role: roles/secretmanager.secretAccessor, members: ["serviceAccount:$(ref.runner.email)"]}]}}
- {name: password, type: "gcp-types/secretmanager-v1:projects.secrets.versions", properties: {parent: $(ref.db-password.name), generate: {}}}
- name: web
  type: gcp-types/run-v2:projects.locations.services
  properties:
    location: us-east1
    template:
      serviceAccount: $(ref.runner.email)
      containers:
      - image: app:1
        env:
        - {name: INSTANCE, value: $(ref.sql.connectionName)}
        - {name: DB, valueSource: {secretKeyRef: {secret: db-password, version: $(ref.password.version)}}}
        - {name: DB_PASSWORD, value: $(ref.password.value)}
  accessControl: {gcpIamPolicy: {bindings: [{role: roles/run.invoker, members: [allUsers]}]}}
- {name: events, type: pubsub.v1.topic}
- {name: push, type: pubsub.v1.subscription, properties: {topic: $(ref.events.name), pushConfig: {pushEndpoint: $(ref.web.uri)/events}}}
- {name: files, type: storage.v1.bucket, properties: {location: US}}
