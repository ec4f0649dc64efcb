resources:
- name: example-network
  type: gcp-types/compute-v1:networks
  properties:
    autoCreateSubnetworks: false
- name: example-connector
  type: gcp-types/vpcaccess-v1:projects.locations.connectors
  properties:
    location: us-central1
    network: $(ref.example-network.name)
    ipCidrRange: 10.8.0.0/28
    minInstances: 2
    maxInstances: 3
