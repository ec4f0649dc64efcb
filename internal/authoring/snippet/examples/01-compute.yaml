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
- name: example-vm
  type: gcp-types/compute-v1:instances
  properties:
    zone: us-central1-a
    machineType: zones/us-central1-a/machineTypes/e2-small
    disks:
    - deviceName: boot
      boot: true
      autoDelete: true
      initializeParams:
        sourceImage: projects/debian-cloud/global/images/family/debian-12
    networkInterfaces:  # with no accessConfigs, there is no public address
    - subnetwork: $(ref.example-subnet.selfLink)
    shieldedInstanceConfig:
      enableSecureBoot: true
---
resources:
- name: example-network
  type: gcp-types/compute-v1:networks
  properties:
    autoCreateSubnetworks: false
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
---
resources:
- name: example-network
  type: gcp-types/compute-v1:networks
  properties:
    autoCreateSubnetworks: false
- name: example-allow-ssh
  type: gcp-types/compute-v1:firewalls
  properties:
    network: $(ref.example-network.selfLink)
    direction: INGRESS
    sourceRanges: [35.235.240.0/20]  # Identity-Aware Proxy
    targetTags: [ssh]
    allowed:
    - IPProtocol: tcp
      ports: ["22"]
---
resources:
- name: example-disk
  type: gcp-types/compute-v1:disks
  properties:
    zone: us-central1-a
    type: zones/us-central1-a/diskTypes/pd-balanced
    sizeGb: 10
---
resources:
- name: example-address
  type: gcp-types/compute-v1:addresses
  properties:
    region: us-central1
---
resources:
- name: example-global-address
  type: gcp-types/compute-v1:globalAddresses
  properties:
    ipVersion: IPV4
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
- name: example-template
  type: gcp-types/compute-v1:instanceTemplates
  properties:
    properties:
      machineType: e2-small
      disks:
      - deviceName: boot
        boot: true
        autoDelete: true
        initializeParams:
          sourceImage: projects/debian-cloud/global/images/family/debian-12
      networkInterfaces:  # with no accessConfigs, there is no public address
      - subnetwork: $(ref.example-subnet.selfLink)
      shieldedInstanceConfig:
        enableSecureBoot: true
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
- name: example-template
  type: gcp-types/compute-v1:instanceTemplates
  properties:
    properties:
      machineType: e2-small
      disks:
      - deviceName: boot
        boot: true
        autoDelete: true
        initializeParams:
          sourceImage: projects/debian-cloud/global/images/family/debian-12
      networkInterfaces:  # with no accessConfigs, there is no public address
      - subnetwork: $(ref.example-subnet.selfLink)
      shieldedInstanceConfig:
        enableSecureBoot: true
- name: example-group
  type: gcp-types/compute-v1:instanceGroupManagers
  properties:
    zone: us-central1-a
    baseInstanceName: example
    instanceTemplate: $(ref.example-template.selfLink)
    targetSize: 1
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
- name: example-template
  type: gcp-types/compute-v1:instanceTemplates
  properties:
    properties:
      machineType: e2-small
      disks:
      - deviceName: boot
        boot: true
        autoDelete: true
        initializeParams:
          sourceImage: projects/debian-cloud/global/images/family/debian-12
      networkInterfaces:  # with no accessConfigs, there is no public address
      - subnetwork: $(ref.example-subnet.selfLink)
      shieldedInstanceConfig:
        enableSecureBoot: true
- name: example-group
  type: gcp-types/compute-v1:instanceGroupManagers
  properties:
    zone: us-central1-a
    baseInstanceName: example
    instanceTemplate: $(ref.example-template.selfLink)
    targetSize: 1
  metadata:
    ignoreChanges: [targetSize]  # the autoscaler sets it
- name: example-autoscaler
  type: gcp-types/compute-v1:autoscalers
  properties:
    zone: us-central1-a
    target: $(ref.example-group.selfLink)
    autoscalingPolicy:
      minNumReplicas: 1
      maxNumReplicas: 3
      cpuUtilization:
        utilizationTarget: 0.6
---
resources:
- name: example-health-check
  type: gcp-types/compute-v1:healthChecks
  properties:
    type: HTTP
    httpHealthCheck:
      port: 8080
      requestPath: /healthz
- name: example-backend
  type: gcp-types/compute-v1:backendServices
  properties:
    loadBalancingScheme: EXTERNAL_MANAGED
    protocol: HTTP
    healthChecks:
    - $(ref.example-health-check.selfLink)
    # backends:
    # - group: $(ref.GROUP.instanceGroup)
- name: example-url-map
  type: gcp-types/compute-v1:urlMaps
  properties:
    defaultService: $(ref.example-backend.selfLink)
- name: example-certificate
  type: gcp-types/compute-v1:sslCertificates
  properties:
    type: MANAGED
    managed:
      domains: [www.example.com]  # Google issues it once your own domain points at the load balancer
- name: example-proxy
  type: gcp-types/compute-v1:targetHttpsProxies
  properties:
    urlMap: $(ref.example-url-map.selfLink)
    sslCertificates:
    - $(ref.example-certificate.selfLink)
- name: example-global-address
  type: gcp-types/compute-v1:globalAddresses
  properties:
    ipVersion: IPV4
- name: example-load-balancer
  type: gcp-types/compute-v1:globalForwardingRules
  properties:
    loadBalancingScheme: EXTERNAL_MANAGED
    IPAddress: $(ref.example-global-address.address)
    IPProtocol: TCP
    portRange: 443-443
    target: $(ref.example-proxy.selfLink)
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
- name: example-health-check
  type: gcp-types/compute-v1:healthChecks
  properties:
    type: HTTP
    httpHealthCheck:
      port: 8080
      requestPath: /healthz
- name: example-internal-backend
  type: gcp-types/compute-v1:regionBackendServices
  properties:
    region: us-central1
    loadBalancingScheme: INTERNAL
    protocol: TCP
    healthChecks:
    - $(ref.example-health-check.selfLink)
- name: example-internal-load-balancer
  type: gcp-types/compute-v1:forwardingRules
  properties:
    region: us-central1
    loadBalancingScheme: INTERNAL
    network: $(ref.example-network.selfLink)
    subnetwork: $(ref.example-subnet.selfLink)
    IPProtocol: TCP
    ports: ["8080"]
    backendService: $(ref.example-internal-backend.selfLink)
---
resources:
- name: example-health-check
  type: gcp-types/compute-v1:healthChecks
  properties:
    type: HTTP
    httpHealthCheck:
      port: 8080
      requestPath: /healthz
---
resources:
- name: example-health-check
  type: gcp-types/compute-v1:healthChecks
  properties:
    type: HTTP
    httpHealthCheck:
      port: 8080
      requestPath: /healthz
- name: example-backend
  type: gcp-types/compute-v1:backendServices
  properties:
    loadBalancingScheme: EXTERNAL_MANAGED
    protocol: HTTP
    healthChecks:
    - $(ref.example-health-check.selfLink)
    # backends:
    # - group: $(ref.GROUP.instanceGroup)
---
resources:
- name: example-health-check
  type: gcp-types/compute-v1:healthChecks
  properties:
    type: HTTP
    httpHealthCheck:
      port: 8080
      requestPath: /healthz
- name: example-backend
  type: gcp-types/compute-v1:backendServices
  properties:
    loadBalancingScheme: EXTERNAL_MANAGED
    protocol: HTTP
    healthChecks:
    - $(ref.example-health-check.selfLink)
    # backends:
    # - group: $(ref.GROUP.instanceGroup)
- name: example-url-map
  type: gcp-types/compute-v1:urlMaps
  properties:
    defaultService: $(ref.example-backend.selfLink)
---
resources:
- name: example-certificate
  type: gcp-types/compute-v1:sslCertificates
  properties:
    type: MANAGED
    managed:
      domains: [www.example.com]  # Google issues it once your own domain points at the load balancer
---
resources:
- name: example-health-check
  type: gcp-types/compute-v1:healthChecks
  properties:
    type: HTTP
    httpHealthCheck:
      port: 8080
      requestPath: /healthz
- name: example-backend
  type: gcp-types/compute-v1:backendServices
  properties:
    loadBalancingScheme: EXTERNAL_MANAGED
    protocol: HTTP
    healthChecks:
    - $(ref.example-health-check.selfLink)
    # backends:
    # - group: $(ref.GROUP.instanceGroup)
- name: example-url-map
  type: gcp-types/compute-v1:urlMaps
  properties:
    defaultService: $(ref.example-backend.selfLink)
- name: example-certificate
  type: gcp-types/compute-v1:sslCertificates
  properties:
    type: MANAGED
    managed:
      domains: [www.example.com]  # Google issues it once your own domain points at the load balancer
- name: example-proxy
  type: gcp-types/compute-v1:targetHttpsProxies
  properties:
    urlMap: $(ref.example-url-map.selfLink)
    sslCertificates:
    - $(ref.example-certificate.selfLink)
---
resources:
- name: example-network
  type: gcp-types/compute-v1:networks
  properties:
    autoCreateSubnetworks: false
- name: example-router
  type: gcp-types/compute-v1:routers
  properties:
    region: us-central1
    network: $(ref.example-network.selfLink)
    nats:
    - name: example-nat
      natIpAllocateOption: AUTO_ONLY
      sourceSubnetworkIpRangesToNat: ALL_SUBNETWORKS_ALL_IP_RANGES
---
resources:
- name: example-health-check
  type: gcp-types/compute-v1:healthChecks
  properties:
    type: HTTP
    httpHealthCheck:
      port: 8080
      requestPath: /healthz
- name: example-internal-backend
  type: gcp-types/compute-v1:regionBackendServices
  properties:
    region: us-central1
    loadBalancingScheme: INTERNAL
    protocol: TCP
    healthChecks:
    - $(ref.example-health-check.selfLink)
---
resources:
- name: example-health-check
  type: gcp-types/compute-v1:healthChecks
  properties:
    type: HTTP
    httpHealthCheck:
      port: 8080
      requestPath: /healthz
- name: example-backend
  type: gcp-types/compute-v1:backendServices
  properties:
    loadBalancingScheme: EXTERNAL_MANAGED
    protocol: HTTP
    healthChecks:
    - $(ref.example-health-check.selfLink)
    # backends:
    # - group: $(ref.GROUP.instanceGroup)
- name: example-url-map
  type: gcp-types/compute-v1:urlMaps
  properties:
    defaultService: $(ref.example-backend.selfLink)
- name: example-http-proxy
  type: gcp-types/compute-v1:targetHttpProxies
  properties:
    urlMap: $(ref.example-url-map.selfLink)
---
resources:
- name: example-http-check
  type: gcp-types/compute-v1:httpHealthChecks
  properties:
    port: 8080
    requestPath: /healthz
---
resources:
- name: example-http-check
  type: gcp-types/compute-v1:httpHealthChecks
  properties:
    port: 8080
    requestPath: /healthz
- name: example-target-pool
  type: gcp-types/compute-v1:targetPools
  properties:
    region: us-central1
    healthChecks:
    - $(ref.example-http-check.selfLink)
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
- name: example-template
  type: gcp-types/compute-v1:instanceTemplates
  properties:
    properties:
      machineType: e2-small
      disks:
      - deviceName: boot
        boot: true
        autoDelete: true
        initializeParams:
          sourceImage: projects/debian-cloud/global/images/family/debian-12
      networkInterfaces:  # with no accessConfigs, there is no public address
      - subnetwork: $(ref.example-subnet.selfLink)
      shieldedInstanceConfig:
        enableSecureBoot: true
- name: example-regional-group
  type: gcp-types/compute-v1:regionInstanceGroupManagers
  properties:
    region: us-central1
    baseInstanceName: example
    instanceTemplate: $(ref.example-template.selfLink)
    targetSize: 2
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
- name: example-template
  type: gcp-types/compute-v1:instanceTemplates
  properties:
    properties:
      machineType: e2-small
      disks:
      - deviceName: boot
        boot: true
        autoDelete: true
        initializeParams:
          sourceImage: projects/debian-cloud/global/images/family/debian-12
      networkInterfaces:  # with no accessConfigs, there is no public address
      - subnetwork: $(ref.example-subnet.selfLink)
      shieldedInstanceConfig:
        enableSecureBoot: true
- name: example-regional-group
  type: gcp-types/compute-v1:regionInstanceGroupManagers
  properties:
    region: us-central1
    baseInstanceName: example
    instanceTemplate: $(ref.example-template.selfLink)
    targetSize: 2
  metadata:
    ignoreChanges: [targetSize]  # the autoscaler sets it
- name: example-regional-autoscaler
  type: gcp-types/compute-v1:regionAutoscalers
  properties:
    region: us-central1
    target: $(ref.example-regional-group.selfLink)
    autoscalingPolicy:
      minNumReplicas: 2
      maxNumReplicas: 4
      cpuUtilization:
        utilizationTarget: 0.6
---
resources:
- name: example-network
  type: gcp-types/compute-v1:networks
  properties:
    autoCreateSubnetworks: false
- name: example-route
  type: gcp-types/compute-v1:routes
  properties:
    network: $(ref.example-network.selfLink)
    destRange: 199.36.153.8/30  # private.googleapis.com
    nextHopGateway: global/gateways/default-internet-gateway
    priority: 1000
