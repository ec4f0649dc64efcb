resources:
- name: example-network
  type: gcp-types/compute-v1:networks
  properties:
    autoCreateSubnetworks: false
- name: example-subnet
  type: gcp-types/compute-v1:subnetworks
  properties:
    region: us-central1
    network: $(ref.example-network.selfLink)
    ipCidrRange: 10.10.0.0/20
    privateIpGoogleAccess: true
- name: example-nodes
  type: gcp-types/iam-v1:projects.serviceAccounts
  properties:
    accountId: example-nodes
- name: example-nodes-role
  type: gcp-types/cloudresourcemanager-v3:virtual.projects.iamMemberBinding
  properties:
    resource: $(ref.example-nodes.projectId)
    role: roles/container.defaultNodeServiceAccount
    member: serviceAccount:$(ref.example-nodes.email)
- name: example-cluster
  type: gcp-types/container-v1:projects.locations.clusters
  properties:
    location: us-central1-a
    network: $(ref.example-network.name)
    subnetwork: $(ref.example-subnet.name)
    initialNodeCount: 1
    releaseChannel:
      channel: REGULAR
    ipAllocationPolicy:
      useIpAliases: true
    networkConfig:
      defaultEnablePrivateNodes: true
    workloadIdentityConfig:
      workloadPool: $(ref.example-nodes.projectId).svc.id.goog
    nodeConfig:
      machineType: e2-medium
      serviceAccount: $(ref.example-nodes.email)
      oauthScopes: [https://www.googleapis.com/auth/cloud-platform]
  metadata:
    dependsOn: [example-nodes-role]
---
resources:
- name: example-network
  type: gcp-types/compute-v1:networks
  properties:
    autoCreateSubnetworks: false
- name: example-subnet
  type: gcp-types/compute-v1:subnetworks
  properties:
    region: us-central1
    network: $(ref.example-network.selfLink)
    ipCidrRange: 10.10.0.0/20
    privateIpGoogleAccess: true
- name: example-nodes
  type: gcp-types/iam-v1:projects.serviceAccounts
  properties:
    accountId: example-nodes
- name: example-nodes-role
  type: gcp-types/cloudresourcemanager-v3:virtual.projects.iamMemberBinding
  properties:
    resource: $(ref.example-nodes.projectId)
    role: roles/container.defaultNodeServiceAccount
    member: serviceAccount:$(ref.example-nodes.email)
- name: example-cluster
  type: gcp-types/container-v1:projects.locations.clusters
  properties:
    location: us-central1-a
    network: $(ref.example-network.name)
    subnetwork: $(ref.example-subnet.name)
    initialNodeCount: 1
    releaseChannel:
      channel: REGULAR
    ipAllocationPolicy:
      useIpAliases: true
    networkConfig:
      defaultEnablePrivateNodes: true
    workloadIdentityConfig:
      workloadPool: $(ref.example-nodes.projectId).svc.id.goog
    nodeConfig:
      machineType: e2-medium
      serviceAccount: $(ref.example-nodes.email)
      oauthScopes: [https://www.googleapis.com/auth/cloud-platform]
  metadata:
    dependsOn: [example-nodes-role]
- name: example-pool
  type: gcp-types/container-v1:projects.locations.clusters.nodePools
  properties:
    location: us-central1-a
    cluster: $(ref.example-cluster.name)
    initialNodeCount: 1
    autoscaling:
      enabled: true
      minNodeCount: 1
      maxNodeCount: 3
    config:
      machineType: e2-medium
      serviceAccount: $(ref.example-nodes.email)
      oauthScopes: [https://www.googleapis.com/auth/cloud-platform]
