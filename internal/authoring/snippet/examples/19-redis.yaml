resources:
# This only reads the project, for its id.
- name: project
  action: gcp-types/cloudresourcemanager-v3:cloudresourcemanager.projects.get
- name: example-network
  type: gcp-types/compute-v1:networks
  properties:
    autoCreateSubnetworks: false
- name: example-cache
  type: gcp-types/redis-v1:projects.locations.instances
  properties:
    location: us-central1
    tier: BASIC
    memorySizeGb: 1
    authorizedNetwork: projects/$(ref.project.projectId)/global/networks/$(ref.example-network.name)
    authEnabled: true
    transitEncryptionMode: SERVER_AUTHENTICATION
