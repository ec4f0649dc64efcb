# What exists in project test-project. Apply it with --create-policy=ACQUIRE to take ownership.
resources:
- name: net
  type: gcp-types/compute-v1:networks
  properties:
    autoCreateSubnetworks: false

- name: peering-range
  type: gcp-types/compute-v1:globalAddresses
  properties:
    address: 10.128.7.53
    addressType: INTERNAL
    network: $(ref.net.selfLink)
    prefixLength: 20
    purpose: VPC_PEERING

- name: door
  type: gcp-types/compute-v1:addresses
  properties:
    address: 34.120.164.149
    region: us-east1

- name: apps
  type: gcp-types/compute-v1:subnetworks
  properties:
    ipCidrRange: 10.0.0.0/24
    network: $(ref.net.selfLink)
    region: us-east1

- name: bastion
  type: gcp-types/compute-v1:instances
  properties:
    disks:
    - autoDelete: true
      boot: true
      deviceName: persistent-disk-0
      source: https://www.googleapis.com/compute/v1/projects/test-project/zones/us-east1-b/disks/bastion
    machineType: https://www.googleapis.com/compute/v1/projects/test-project/zones/us-east1-b/machineTypes/e2-small
    networkInterfaces:
    - accessConfigs:
      - name: external-nat
        natIP: $(ref.door.address)
        type: ONE_TO_ONE_NAT
      network: $(ref.net.selfLink)
      subnetwork: $(ref.apps.selfLink)
    zone: us-east1-b

- name: web-runner
  type: gcp-types/iam-v1:projects.serviceAccounts

- name: net-connection
  type: gcp-types/servicenetworking-v1:services.connections
  properties:
    network: projects/test-project/global/networks/$(ref.net.name)
    reservedPeeringRanges:
    - $(ref.peering-range.name)
    service: servicenetworking.googleapis.com

- name: sql
  type: gcp-types/sqladmin-v1:instances
  properties:
    databaseVersion: POSTGRES_16
    region: us-east1
    settings:
      backupConfiguration:
        enabled: false
        startTime: '12:00'
      edition: ENTERPRISE
      ipConfiguration:
        ipv4Enabled: true
        privateNetwork: projects/test-project/global/networks/$(ref.net.name)
      locationPreference:
        zone: us-east1-a
      tier: db-f1-micro
  metadata:
    dependsOn:
    - net-connection

- name: db-password
  type: gcp-types/secretmanager-v1:projects.secrets
  properties:
    replication:
      automatic: {}
  accessControl:
    gcpIamPolicy:
      bindings:
      - role: roles/secretmanager.secretAccessor
        members:
        - serviceAccount:$(ref.web-runner.email)

# Left out, and kept as it is: template.containers[0].env[2].value
- name: web
  type: gcp-types/run-v2:projects.locations.services
  properties:
    location: us-east1
    template:
      containers:
      - env:
        - name: INSTANCE
          value: $(ref.sql.connectionName)
        - name: DB
          valueSource:
            secretKeyRef:
              secret: db-password
              version: '1'
        - name: DB_PASSWORD
        image: app:1
      serviceAccount: $(ref.web-runner.email)
  metadata:
    dependsOn:
    - db-password
  accessControl:
    gcpIamPolicy:
      bindings:
      - role: roles/run.invoker
        members:
        - allUsers

- name: events
  type: gcp-types/pubsub-v1:projects.topics

- name: push
  type: gcp-types/pubsub-v1:projects.subscriptions
  properties:
    pushConfig:
      pushEndpoint: $(ref.web.uri)/events
    topic: $(ref.events.name)

- name: app
  type: gcp-types/sqladmin-v1:users
  properties:
    instance: $(ref.sql.name)

- name: files
  type: gcp-types/storage-v1:buckets
  properties:
    location: US

- name: web-runner-cloudsql-client
  type: gcp-types/cloudresourcemanager-v1:virtual.projects.iamMemberBinding
  properties:
    member: serviceAccount:$(ref.web-runner.email)
    resource: test-project
    role: roles/cloudsql.client
