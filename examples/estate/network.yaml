# The network that both environments share. Private services access gives Cloud SQL addresses in it.
name: network

resources:
- name: shared
  type: gcp-types/compute-v1:networks
  properties:
    autoCreateSubnetworks: false

- name: apps
  type: gcp-types/compute-v1:subnetworks
  properties:
    region: europe-west1
    network: $(ref.shared.selfLink)
    ipCidrRange: 10.10.0.0/22
    privateIpGoogleAccess: true

- name: google-services
  type: gcp-types/compute-v1:globalAddresses
  properties:
    network: $(ref.shared.selfLink)
    purpose: VPC_PEERING
    addressType: INTERNAL
    prefixLength: 16

- name: private-services
  type: gcp-types/servicenetworking-v1:services.connections
  properties:
    parent: services/servicenetworking.googleapis.com
    network: $(ref.shared.selfLink)
    reservedPeeringRanges: [$(ref.google-services.name)]

outputs:
- name: network
  value: $(ref.shared.selfLink)
- name: networkName
  value: $(ref.shared.name)
- name: subnet
  value: $(ref.apps.name)
