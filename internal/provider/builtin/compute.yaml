collectionOverrides:
- collection: "*"
  outputOnly: [kind, id, selfLink, creationTimestamp]
  ignoreUnknown: true
# A condition that is left out of a rule makes it allow more.
- collection: "firewalls|*irewallPolicies|*ecurityPolicies"
  ignoreUnknown: false
- collection: instances
  immutable: [networkInterfaces, disks, hostname, confidentialInstanceConfig]
  inputOnly: ["disks[*].initializeParams"]
  unordered: [tags.items, "serviceAccounts[*].scopes"]
  listKeys: {metadata.items: key, disks: deviceName}
  # With mostDisruptiveAllowedAction the general update takes these, and Compute stops and starts the VM itself.
  refuseUpdates:
  - fields: [machineType, minCpuPlatform, serviceAccounts, guestAccelerators, shieldedInstanceConfig, displayDevice, advancedMachineFeatures]
    when: .resource.self.status != "TERMINATED" and .resource.properties.mostDisruptiveAllowedAction != "RESTART"
    reason: "the VM must be stopped for that. Stop it first, or allow a restart with the property mostDisruptiveAllowedAction: RESTART"
- collection: instanceTemplates|regionInstanceTemplates
  listKeys: {properties.metadata.items: key}
  ignoredProperties: ["properties.networkInterfaces[*].accessConfigs[*].natIp"]
- collection: disks|regionDisks
  holdsData: true
  immutable: [type, description, sourceImage, sourceSnapshot, sourceDisk, physicalBlockSizeBytes, replicaZones]
  setters: {sizeGb: resize}
  ignoredProperties: [machineType]
- collection: snapshots|images|machineImages|instantSnapshots|regionInstantSnapshots
  holdsData: true
- collection: images
  immutable: [sourceDisk, sourceImage, sourceSnapshot, rawDisk, diskSizeGb]
- collection: networks
  immutable: [description, IPv4Range, autoCreateSubnetworks]
- collection: subnetworks
  immutable: [network, description]
  setters: {ipCidrRange: expandIpCidrRange, privateIpGoogleAccess: setPrivateIpGoogleAccess}
  listKeys: {secondaryIpRanges: rangeName}
- collection: firewalls
  immutable: [network, direction]
  # A rule with no source is given 0.0.0.0/0, which must not outlast the first source that is declared.
  derivedDefaults: {sourceRanges: [sourceTags, sourceServiceAccounts]}
  unordered: [sourceRanges, destinationRanges, sourceTags, targetTags, sourceServiceAccounts, targetServiceAccounts]
- collection: firewallPolicies
  serverId: true
  immutable: [shortName]
- collection: reservations
  setters: {specificReservation.count: "resize:specificSkuCount"}
- collection: routers
  immutable: [network]
  ignoredProperties: [asn]
- collection: addresses|globalAddresses|forwardingRules|globalForwardingRules|vpnTunnels|securityPolicies
  setAfterCreate: [labels]
- collection: addresses|globalAddresses
  ignoredProperties: [resourceType]
- collection: forwardingRules|globalForwardingRules
  immutable: [IPAddress, IPProtocol, portRange, ports, loadBalancingScheme, network, subnetwork, description]
  setters: {target: setTarget}
- collection: backendServices|regionBackendServices
  immutable: [loadBalancingScheme]
  listKeys: {backends: group}
  ignoredProperties: ["backends[*].name"]
  setters: {securityPolicy: setSecurityPolicy, edgeSecurityPolicy: setEdgeSecurityPolicy}
- collection: httpHealthChecks|httpsHealthChecks
  ignoredProperties: [proxyHeader]
- collection: targetSslProxies|targetTcpProxies
  setters: {service: setBackendService}
- collection: sslCertificates|regionSslCertificates
  inputOnly: [privateKey, selfManaged.privateKey]
- collection: vpnTunnels
  inputOnly: [sharedSecret]
- collection: virtual.xpnHost
  base: projects
  kind: switch
  methodMap: {create: enableXpnHost, delete: disableXpnHost}
  id: .resource.properties.project // .project
  readiness:
    fields: [xpnProjectStatus]
    state: if .resource.self.xpnProjectStatus == "HOST" then "READY" else "GONE" end
- collection: virtual.xpnResource
  base: projects
  kind: switch
  methodMap: {create: enableXpnResource, get: getXpnResources, delete: disableXpnResource}
  id: .resource.properties.project // .project
  identityFields: {xpnResource.id: resource}
  readiness:
    fields: [resources]
    state: .identity.resource as $id | if any(.resource.self.resources[]?; .id == $id) then "READY" else "GONE" end
  options:
    inputMappings:
    - {fieldName: xpnResource.type, location: BODY, methodMatch: ableXpnResource$, value: '"PROJECT"'}
