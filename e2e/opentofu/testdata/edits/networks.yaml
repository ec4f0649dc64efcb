- type: compute.v1.network
  properties: |
    autoCreateSubnetworks: false
    description: first
    mtu: 1460
    routingConfig: {routingMode: REGIONAL}
  resource: google_compute_network
  arguments: |
    project: $project
    name: subject
    auto_create_subnetworks: false
    description: first
    mtu: 1460
    routing_mode: REGIONAL
  edits:
  - {name: routing mode, both: [REGIONAL, GLOBAL]}
  - {name: description, both: [first, second]}
  - {name: mtu, both: ["1460", "1500"]}

- type: compute.v1.subnetwork
  properties: |
    region: us-central1
    network: global/networks/inner
    ipCidrRange: 10.0.0.0/24
    privateIpGoogleAccess: false
    secondaryIpRanges: [{rangeName: pods, ipCidrRange: 10.1.0.0/16}]
  resource: google_compute_subnetwork
  arguments: |
    project: $project
    name: subject
    network: inner
    ip_cidr_range: 10.0.0.0/24
    private_ip_google_access: false
    secondary_ip_range: [{range_name: pods, ip_cidr_range: 10.1.0.0/16}]
  edits:
  - {name: wider range, both: [/24, /20]}
  - name: narrower range
    both: [/24, /26]
  - {name: private access, both: ["false", "true"]}
  - name: another secondary range
    properties: ["/16}", "/16}, {rangeName: services, ipCidrRange: 10.2.0.0/20}"]
    arguments: ["/16}", "/16}, {range_name: services, ip_cidr_range: 10.2.0.0/20}"]

- type: compute.v1.firewall
  properties: |
    network: global/networks/default
    sourceRanges: [192.0.2.0/24]
    allowed: [{IPProtocol: tcp, ports: ["22"]}]
  resource: google_compute_firewall
  arguments: |
    project: $project
    name: subject
    network: default
    source_ranges: [192.0.2.0/24]
    allow: [{protocol: tcp, ports: ["22"]}]
  edits:
  - {name: port, both: ['"22"', '"22", "443"']}
  - {name: source, both: [192.0.2.0, 198.51.100.0]}
  - name: network
    both: [default, inner]
    differs:
      tofu: in place firewalls.update (fails)
      gateway: replace firewalls.delete firewalls.insert
      why: Google's guide to firewall rules says that a rule's network cannot be changed.

- type: compute.v1.address
  properties: |
    region: us-central1
    description: first
    labels: {team: red}
  resource: google_compute_address
  arguments: |
    project: $project
    name: subject
    description: first
    labels: {team: red}
  edits:
  - {name: label, both: [red, blue]}
  - {name: description, both: [first, second]}

- type: compute.v1.globalAddress
  properties: |
    purpose: VPC_PEERING
    addressType: INTERNAL
    network: global/networks/default
    prefixLength: 20
    labels: {team: red}
  resource: google_compute_global_address
  arguments: |
    project: $project
    name: subject
    purpose: VPC_PEERING
    address_type: INTERNAL
    network: default
    prefix_length: 20
    labels: {team: red}
  edits:
  - {name: label, both: [red, blue]}
  - {name: prefix length, both: [": 20", ": 16"]}

- type: compute.v1.route
  properties: |
    network: global/networks/default
    destRange: 192.0.2.0/24
    nextHopIp: 10.128.0.5
    priority: 100
  resource: google_compute_route
  arguments: |
    project: $project
    name: subject
    network: default
    dest_range: 192.0.2.0/24
    next_hop_ip: 10.128.0.5
    priority: 100
  edits:
  - {name: priority, both: ["100", "200"]}
  - {name: next hop, both: [10.128.0.5, 10.128.0.6]}

- type: compute.v1.router
  properties: |
    region: us-central1
    network: global/networks/default
    description: first
    bgp: {asn: 64514, advertiseMode: CUSTOM, advertisedIpRanges: [{range: 192.0.2.0/24}]}
  resource: google_compute_router
  arguments: |
    project: $project
    name: subject
    network: default
    description: first
    bgp: {asn: 64514, advertise_mode: CUSTOM, advertised_ip_ranges: [{range: 192.0.2.0/24}]}
  edits:
  - {name: advertised range, both: [192.0.2.0, 198.51.100.0]}
  - {name: description, both: [first, second]}
  - {name: network, both: [default, inner]}

- type: compute.v1.targetVpnGateway
  properties: |
    region: us-central1
    network: global/networks/default
    description: first
  resource: google_compute_vpn_gateway
  arguments: |
    project: $project
    name: subject
    network: default
    description: first
  edits:
  - {name: description, both: [first, second]}
  - {name: network, both: [default, inner]}

- type: compute.v1.vpnTunnel
  properties: |
    region: us-central1
    targetVpnGateway: projects/$project/regions/us-central1/targetVpnGateways/main
    peerIp: 15.0.0.120
    sharedSecret: first-example
    labels: {team: red}
  resource: google_compute_vpn_tunnel
  arguments: |
    project: $project
    name: subject
    target_vpn_gateway: projects/$project/regions/us-central1/targetVpnGateways/main
    peer_ip: 15.0.0.120
    shared_secret: first-example
    labels: {team: red}
  edits:
  - {name: secret, both: [first, second]}
  - {name: peer, both: [15.0.0.120, 15.0.0.121]}
  - {name: label, both: [": red", ": blue"]}

- type: gcp-types/dns-v1:managedZones
  properties: |
    dnsName: example.com.
    description: first
    labels: {team: red}
  resource: google_dns_managed_zone
  arguments: |
    project: $project
    name: subject
    dns_name: example.com.
    description: first
    labels: {team: red}
  edits:
  - {name: description, both: [first, second]}
  - {name: label, both: [red, blue]}
  - {name: domain, both: [example.com, example.org]}

- type: gcp-types/dns-v1:resourceRecordSets
  needs:
  - 'POST dns.googleapis.com/dns/v1/projects/$project/managedZones {"name": "main", "dnsName": "example.com."}'
  properties: |
    managedZone: main
    name: www.example.com.
    type: A
    ttl: 300
    rrdatas: [192.0.2.1]
  resource: google_dns_record_set
  arguments: |
    project: $project
    managed_zone: main
    name: www.example.com.
    type: A
    ttl: 300
    rrdatas: [192.0.2.1]
  edits:
  - name: ttl
    both: ["300", "60"]
    differs:
      tofu: in place changes.create
      gateway: in place resourceRecordSets.update
      why: Cloud DNS has both methods, and gcloud's update patches.
  - name: address
    both: [192.0.2.1, 192.0.2.2]
    differs:
      tofu: in place changes.create
      gateway: in place resourceRecordSets.update
      why: Cloud DNS has both methods, and gcloud's update patches.

- type: gcp-types/vpcaccess-v1:projects.locations.connectors
  properties: |
    parent: projects/$project/locations/us-central1
    network: default
    ipCidrRange: 10.8.0.0/28
    machineType: e2-micro
    minInstances: 2
    maxInstances: 3
  resource: google_vpc_access_connector
  arguments: |
    project: $project
    name: subject
    network: default
    ip_cidr_range: 10.8.0.0/28
    machine_type: e2-micro
    min_instances: 2
    max_instances: 3
  edits:
  - {name: maximum, both: [": 3", ": 5"]}
  - {name: machine type, both: [e2-micro, e2-standard-4]}
  - {name: range, both: [10.8.0.0, 10.9.0.0]}

- type: gcp-types/servicenetworking-v1:services.connections
  properties: |
    parent: services/servicenetworking.googleapis.com
    network: projects/$number/global/networks/default
    reservedPeeringRanges: [first]
  resource: google_service_networking_connection
  arguments: |
    service: servicenetworking.googleapis.com
    network: projects/$project/global/networks/default
    reserved_peering_ranges: [first]
  edits:
  - {name: another range, both: [first, "first, second"]}
  - {name: other range, both: [first, second]}
