resources:
- name: example-network
  type: gcp-types/compute-v1:networks
  properties:
    autoCreateSubnetworks: false
- name: example-zone
  type: gcp-types/dns-v1:managedZones
  properties:
    dnsName: example.internal.
    description: Names inside the example network
    visibility: private
    privateVisibilityConfig:
      networks:
      - networkUrl: $(ref.example-network.selfLink)
---
resources:
- name: example-network
  type: gcp-types/compute-v1:networks
  properties:
    autoCreateSubnetworks: false
- name: example-zone
  type: gcp-types/dns-v1:managedZones
  properties:
    dnsName: example.internal.
    description: Names inside the example network
    visibility: private
    privateVisibilityConfig:
      networks:
      - networkUrl: $(ref.example-network.selfLink)
- name: example-record
  type: gcp-types/dns-v1:resourceRecordSets
  properties:
    managedZone: $(ref.example-zone.name)
    name: db.example.internal.
    type: A
    ttl: 300
    rrdatas: [10.10.0.5]
