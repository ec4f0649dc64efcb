collectionOverrides:
- collection: "*"
  outputOnly: [kind, id, selfLink, creationTimestamp]
  ignoreUnknown: true
  # These go with the insert, and are not kept.
  immutable: [params]
- collection: "networks|subnetworks|routers|addresses|globalAddresses|disks|regionDisks|storagePools|resourcePolicies|nodeTemplates"
  keptWhileUsed: true
- collection: "*nstanceTemplates|*nstanceGroups|*nstanceGroupManagers|*etworkEndpointGroups|*ealthChecks|*ecurityPolicies|*pnGateways"
  keptWhileUsed: true
- collection: "*ackendServices|*ackendBuckets|*rlMaps|*arget*Proxies|targetPools|targetInstances|*slCertificates|*slPolicies"
  keptWhileUsed: true
# A condition that is left out of a rule makes it allow more.
- collection: "firewalls|*irewallPolicies|*ecurityPolicies"
  ignoreUnknown: false
- collection: instances
  # Its local disks go with it, and so do those with autoDelete.
  holdsData: true
  immutable: [networkInterfaces, disks, hostname, confidentialInstanceConfig, instanceEncryptionKey, sourceMachineImage]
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
  immutable: [type, description, sourceImage, sourceSnapshot, sourceInstantSnapshot, sourceDisk, sourceStorageObject,
    physicalBlockSizeBytes, replicaZones, storagePool, asyncPrimaryDisk, enableConfidentialCompute, diskEncryptionKey,
    sourceImageEncryptionKey, sourceSnapshotEncryptionKey]
  setters: {sizeGb: resize}
  ignoredProperties: [machineType]
- collection: "*napshots|*nstantSnapshotGroups|images|machineImages|storagePools"
  holdsData: true
- collection: images
  immutable: [sourceDisk, sourceImage, sourceSnapshot, rawDisk, diskSizeGb, storageLocations, guestOsFeatures, licenses,
    shieldedInstanceInitialState, imageEncryptionKey, sourceDiskEncryptionKey, sourceImageEncryptionKey,
    sourceSnapshotEncryptionKey]
- collection: storagePools
  immutable: [storagePoolType, capacityProvisioningType, performanceProvisioningType]
- collection: resourcePolicies
  immutable: [groupPlacementPolicy.gpuTopology, workloadPolicy]
- collection: regionInstanceGroupManagers
  immutable: [distributionPolicy.zones]
- collection: networks
  immutable: [description, IPv4Range, autoCreateSubnetworks, networkProfile]
- collection: subnetworks
  immutable: [network, description, reservedInternalRange, resolveSubnetMask]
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
- collection: "*irewallPolicies"
  immutable: [policyType]
- collection: "*ecurityPolicies"
  immutable: [type]
- collection: futureReservations
  immutable: [aggregateReservation]
- collection: reservations
  immutable: [description, specificReservationRequired, specificReservation.instanceProperties]
  setters: {specificReservation.count: "resize:specificSkuCount"}
- collection: routers
  immutable: [network, encryptedInterconnectRouter, nccGateway]
  sensitive: ["md5AuthenticationKeys[*].key"]
  ignoredProperties: [asn]
- collection: addresses|globalAddresses|forwardingRules|globalForwardingRules|vpnTunnels|securityPolicies
  setAfterCreate: [labels]
- collection: addresses|globalAddresses
  ignoredProperties: [resourceType]
- collection: forwardingRules|globalForwardingRules
  immutable: [IPAddress, IPProtocol, ipVersion, ipCollection, portRange, ports, allPorts, network, subnetwork, description,
    isMirroringCollector, serviceLabel, serviceDirectoryRegistrations, noAutomateDnsZone]
  setters: {target: setTarget}
# Only a global load balancer can move from the classic scheme to the managed one.
- collection: forwardingRules|regionBackendServices
  immutable: [loadBalancingScheme]
- collection: regionBackendServices
  immutable: [network, haPolicy.fastIPMove]
- collection: "*ackendServices|*ackendBuckets"
  sensitive: [keyValue, iap.oauth2ClientSecretSha256]
- collection: backendServices|regionBackendServices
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
- collection: targetGrpcProxies
  immutable: [validateForProxyless]
- collection: networkAttachments
  immutable: [connectionPreference]
- collection: serviceAttachments
  immutable: [domainNames]
- collection: packetMirrorings
  immutable: [network]
- collection: interconnects
  immutable: [interconnectType, linkType, customerName, remoteLocation, requestedFeatures]
  sensitive: ["result.preSharedKeys[*].cak"]
- collection: interconnectAttachments
  immutable: [type, router, edgeAvailabilityDomain, vlanTag8021q, encryption, ipsecInternalAddresses, candidateSubnets,
    subnetLength, candidateCloudRouterIpAddress, candidateCustomerRouterIpAddress]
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
