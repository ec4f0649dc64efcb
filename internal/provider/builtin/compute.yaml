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
  ignoredProperties: ["disks[*].diskType"]
# An interface keeps its network and a disk its source, but addresses and further disks come and go.
- collection: instances
  immutable: ["-networkInterfaces[*].accessConfigs", "-networkInterfaces[*].aliasIpRanges", "-disks[*]", "disks[*].boot",
    "disks[*].deviceName", "disks[*].diskEncryptionKey", "disks[*].diskSizeGb", "disks[*].guestOsFeatures",
    "disks[*].initializeParams", "disks[*].interface", "disks[*].mode", "disks[*].source", "disks[*].type"]
  updates:
  # With mostDisruptiveAllowedAction the general update takes these, and Compute stops and starts the VM itself.
  # It then takes tags and metadata in the same call. Terraform stops the VM and calls a setter for each.
  - fields: [machineType, minCpuPlatform, serviceAccounts, guestAccelerators, shieldedInstanceConfig, displayDevice,
      advancedMachineFeatures, scheduling.preemptible, scheduling.provisioningModel, scheduling.nodeAffinities,
      scheduling.minNodeCpus, scheduling.maxRunDuration]
    when: .resource.self.status != "TERMINATED" and .resource.properties.mostDisruptiveAllowedAction != "RESTART"
    refuse: "the VM must be stopped for that. Stop it first, or allow a restart with the property mostDisruptiveAllowedAction: RESTART"
  - fields: ["networkInterfaces[*].aliasIpRanges"]
    calls: |
      [range(.old | length) as $i | .old[$i] as $nic | .new[$i] | select(.aliasIpRanges != $nic.aliasIpRanges)
       | {method: "updateNetworkInterface", parameters: {networkInterface: ($nic.name // "nic\($i)")},
          body: {aliasIpRanges: (.aliasIpRanges // []), fingerprint: $nic.fingerprint}}]
  # Only the PTR record of an external address changes in place. An ephemeral address cannot be asked for again.
  - fields: ["networkInterfaces[*].accessConfigs"]
    calls: |
      def fixed: map(del(.kind, .setPublicPtr, .publicPtrDomainName));
      [range(.old | length) as $i
       | {networkInterface: (.old[$i].name // "nic\($i)")} as $nic
       | .resource.properties.networkInterfaces[$i]?.accessConfigs as $declared
       | (.old[$i].accessConfigs // []) as $old | (.new[$i].accessConfigs // []) as $new
       | if $old == $new then empty
         elif ($old | fixed) == ($new | fixed) then $new[] | {method: "updateAccessConfig", parameters: $nic, body: .}
         else
           ($old[] | {method: "deleteAccessConfig", parameters: ($nic + {accessConfig: .name})}),
           ($new[] | if $declared and $declared[0].natIP == null and .natIP == $old[0].natIP then del(.natIP) end
            | {method: "addAccessConfig", parameters: $nic, body: .})
         end]
  - fields: ["disks[*]"]
    when: |
      [.old[].deviceName] as $old | [.new[]?.deviceName] as $new
      | any(.new[]? | select(.deviceName | IN($old[]) | not); .boot or .source == null)
        or any(.old[] | select(.deviceName | IN($new[]) | not); .boot)
    replace: a VM keeps its boot disk, and can attach only a disk that exists and is named by its source
  - fields: ["disks[*]"]
    calls: |
      (.old | INDEX(.deviceName)) as $old | [.new[].deviceName] as $new
      | [(.old[] | select(.deviceName | IN($new[]) | not) | {method: "detachDisk", parameters: {deviceName}}),
         (.new[] | $old[.deviceName // ""] as $was
          | if $was == null then {method: "attachDisk", body: .}
            elif ($was.autoDelete // false) == (.autoDelete // false) then empty
            else {method: "setDiskAutoDelete", parameters: {deviceName, autoDelete: (.autoDelete // false)}} end)]
# A new size goes in the patch, as gcloud sends it. Terraform calls resize.
- collection: instanceGroupManagers|regionInstanceGroupManagers
  # The insert takes them, and from then on they belong to the group that the manager makes.
  outputOnly: [-namedPorts]
  unordered: [namedPorts]
  updates:
  - fields: [namedPorts]
    calls: |
      (if .identity.location | test("-[a-z]$") then "instanceGroups" else "regionInstanceGroups" end) as $groups
      | [{method: "compute.\($groups).setNamedPorts", body: {namedPorts: (.new // [])},
          parameters: {instanceGroup: (.resource.self.instanceGroup // .identity.id | split("/") | last)}}]
  # Reads repeat the template under `versions`, which would win over a new one.
  derivedDefaults: {versions: [instanceTemplate]}
- collection: nodeGroups
  updates:
  - {fields: [nodeTemplate], method: setNodeTemplate}
- collection: instanceTemplates|regionInstanceTemplates
  listKeys: {properties.metadata.items: key}
  ignoredProperties: ["properties.networkInterfaces[*].accessConfigs[*].natIp", "properties.disks[*].diskType"]
- collection: disks|regionDisks
  holdsData: true
  immutable: [type, description, sourceImage, sourceSnapshot, sourceInstantSnapshot, sourceDisk, sourceStorageObject,
    physicalBlockSizeBytes, replicaZones, storagePool, asyncPrimaryDisk, enableConfidentialCompute, diskEncryptionKey,
    sourceImageEncryptionKey, sourceSnapshotEncryptionKey]
  updates:
  - fields: [sizeGb]
    when: try ((.new | tonumber) < (.old | tonumber)) catch false
    replace: a disk can only grow
  - {fields: [sizeGb], method: resize}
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
  updates:
  - {fields: [enableUlaInternalIpv6, internalIpv6Range], together: true}
  - {fields: ["*"], alone: true}
- collection: subnetworks
  immutable: [network, description, reservedInternalRange, resolveSubnetMask]
  updates:
  - fields: [ipCidrRange]
    when: |
      def bits: split("/")[1] | tonumber;
      def block($bits): reduce (split("/")[0] | split(".")[] | tonumber) as $part (0; . * 256 + $part) / pow(2; 32 - $bits) | floor;
      try ((.new | bits) as $bits | $bits > (.old | bits) or (.new | block($bits)) != (.old | block($bits))) catch false
    replace: a subnetwork's range can only be widened
  - {fields: [ipCidrRange], method: expandIpCidrRange}
  - {fields: [privateIpGoogleAccess], method: setPrivateIpGoogleAccess}
  - {fields: [stackType, ipv6AccessType], together: true}
  # Flow logs stay on until they are turned off in so many words.
  - {fields: [logConfig], when: .new == null and .old.enable, send: "{enable: false}"}
  # One call cannot both add and remove a range.
  - fields: [secondaryIpRanges]
    when: (.old // []) - (.new // []) != [] and (.new // []) - (.old // []) != []
    calls: '[.old - (.old - .new), .new] | map({method: "patch", body: {secondaryIpRanges: .}})'
  - {fields: ["*"], alone: true}
  listKeys: {secondaryIpRanges: rangeName}
# Terraform sends a new network in a patch, which Compute refuses.
- collection: firewalls
  immutable: [network, direction]
  ignoredProperties: [region]
  # A rule with no source is given 0.0.0.0/0, which must not outlast the first source that is declared.
  derivedDefaults: {sourceRanges: [sourceTags, sourceServiceAccounts]}
  unordered: [sourceRanges, destinationRanges, sourceTags, targetTags, sourceServiceAccounts, targetServiceAccounts]
- collection: firewallPolicies
  serverId: true
  immutable: [shortName]
- collection: "*irewallPolicies"
  immutable: [policyType]
  updates:
  - {fields: [rules, associations], afterCreate: true}
- collection: firewallPolicies|organizationSecurityPolicies
  outputOnly: [-parent]
  immutable: [parent]
  options:
    inputMappings:
    - {fieldName: parentId, location: QUERY, methodMatch: ^(insert|list)$, value: .resource.properties | .parentId // .parent}
- collection: "*ecurityPolicies"
  immutable: [type]
- collection: futureReservations
  immutable: [aggregateReservation]
- collection: reservations
  immutable: [description, specificReservationRequired, specificReservation.instanceProperties]
  updates:
  - {fields: [specificReservation.count], method: "resize:specificSkuCount"}
- collection: routers
  immutable: [network, encryptedInterconnectRouter, nccGateway]
  sensitive: ["md5AuthenticationKeys[*].key"]
  inputOnly: ["md5AuthenticationKeys[*].key"]
  ignoredProperties: [asn]
- collection: addresses|globalAddresses|forwardingRules|globalForwardingRules|vpnTunnels|securityPolicies
  updates:
  - {fields: [labels], afterCreate: true}
- collection: addresses|globalAddresses
  ignoredProperties: [resourceType]
- collection: forwardingRules|globalForwardingRules
  immutable: [IPAddress, IPProtocol, ipVersion, ipCollection, portRange, ports, allPorts, network, subnetwork, description,
    isMirroringCollector, serviceLabel, serviceDirectoryRegistrations, noAutomateDnsZone]
  updates:
  # Google documents setTarget for a move to or from a backend service. Between two of them, neither Terraform
  # nor Config Connector makes the change in place.
  - fields: [backendService]
    when: .old != null and .new != null
    replace: a rule keeps its backend service
  - fields: [target]
    when: .old // "" | test("/serviceAttachments/|^(all-apis|vpc-sc)$")
    replace: a Private Service Connect endpoint keeps its target
  - fields: [allowGlobalAccess]
    when: .resource.self.loadBalancingScheme == "INTERNAL_MANAGED" and (.old // false) != (.new // false)
    replace: an internal proxy's rule takes it only at its creation
  - fields: [target, backendService]
    together: true
    calls: '[.resource.next | {method: "setTarget", body: {target: (.backendService // .target)}}]'
  alternatives: [[target, backendService]]
- collection: targetPools
  updates:
  - fields: [backupPool, failoverRatio]
    together: true
    calls: '[.resource.next | {method: "setBackup", parameters: {failoverRatio}, body: {target: .backupPool}}]'
# The other fields of proxies go in a patch, as gcloud sends them. Terraform calls their setters, or replaces the proxy.
- collection: targetHttpProxies|regionTargetHttpProxies|regionTargetHttpsProxies
  updates:
  - {fields: [urlMap], method: setUrlMap}
- collection: vpnGateways
  outputOnly: ["-vpnInterfaces[*].id"]
# Only a global load balancer can move from the classic scheme to the managed one.
- collection: forwardingRules|regionBackendServices
  immutable: [loadBalancingScheme]
- collection: regionBackendServices
  immutable: [network, haPolicy.fastIPMove]
- collection: "*ackendServices|*ackendBuckets"
  sensitive: [keyValue, iap.oauth2ClientSecretSha256]
  derivedDefaults: {clientTtl: [cacheMode], defaultTtl: [cacheMode], maxTtl: [cacheMode]}
- collection: backendServices|regionBackendServices
  listKeys: {backends: group}
  inputOnly: [iap.oauth2ClientSecret, securitySettings.awsV4Authentication.accessKey]
  ignoredProperties: ["backends[*].name"]
# Published templates put these in the protocol's block, where they leave the default timing in force.
- collection: healthChecks|regionHealthChecks
  ignoredProperties: [httpHealthCheck.checkIntervalSec, httpHealthCheck.timeoutSec, httpHealthCheck.healthyThreshold, httpHealthCheck.unhealthyThreshold,
    httpsHealthCheck.checkIntervalSec, httpsHealthCheck.timeoutSec, httpsHealthCheck.healthyThreshold, httpsHealthCheck.unhealthyThreshold,
    tcpHealthCheck.checkIntervalSec, tcpHealthCheck.timeoutSec, tcpHealthCheck.healthyThreshold, tcpHealthCheck.unhealthyThreshold]
- collection: httpHealthChecks|httpsHealthChecks
  ignoredProperties: [proxyHeader, httpHealthCheck.port]
- collection: targetSslProxies|targetTcpProxies
  updates:
  - {fields: [service], method: setBackendService}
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
# Google's own services label what they use.
- collection: instances|disks|regionDisks
  bookkeeping: ['labels["goog-*"]']
- collection: networks
  automatic: .resource.self.name == "default"
  makes: .resource.self | .name as $name | [select(.autoCreateSubnetworks).subnetworks[]? | select(endswith("/" + $name))]
  serverDefaults: {mtu: 1460, routingConfig.routingMode: REGIONAL, routingConfig.bgpBestPathSelectionMode: LEGACY,
    networkFirewallPolicyEnforcementOrder: AFTER_CLASSIC_FIREWALL}
- collection: subnetworks
  automatic: .resource.self | .name == "default" and (.network // "" | endswith("/default"))
  serverDefaults: {privateIpGoogleAccess: false, privateIpv6GoogleAccess: DISABLE_GOOGLE_ACCESS, purpose: PRIVATE, stackType: IPV4_ONLY,
    enableFlowLogs: false, logConfig: {enable: false}, allowSubnetCidrRoutesOverlap: false}
- collection: firewalls
  automatic: .resource.self.name | test("^(default-allow-(icmp|internal|rdp|ssh)$|gke-.*-[0-9a-f]{8}-|k8s2?-|aet-)")
  serverDefaults: {priority: 1000, direction: INGRESS, disabled: false, logConfig: {enable: false}}
- collection: routes
  automatic: .resource.self | .nextHopNetwork != null or .nextHopPeering != null or (.name | test("^(default-route-|gke-.*-[0-9a-f]{8}-)"))
  serverDefaults: {priority: 1000}
- collection: instances
  automatic: any(.resource.self.metadata.items[]?; .key == "created-by") or .resource.self.labels["goog-dataproc-cluster-name"] != null
  makes: "[.resource.self.disks[]? | select(.autoDelete).source // empty]"
  ephemeral: ["networkInterfaces[*].networkIP", "networkInterfaces[*].accessConfigs[*].natIP"]
  serverDefaults: {canIpForward: false, deletionProtection: false, scheduling.automaticRestart: true, scheduling.onHostMaintenance: MIGRATE,
    scheduling.preemptible: false, scheduling.provisioningModel: STANDARD, "disks[*].boot": false, "disks[*].interface": SCSI,
    "disks[*].mode": READ_WRITE, "disks[*].type": PERSISTENT, "disks[*].guestOsFeatures": "*", "disks[*].diskSizeGb": "*",
    "networkInterfaces[*].stackType": IPV4_ONLY, "networkInterfaces[*].accessConfigs[*].networkTier": PREMIUM, metadata: {}, tags: {}}
- collection: disks|regionDisks
  automatic: .resource.self | .labels["goog-gke-volume"] != null or (.name | test("^pvc-[0-9a-f]{8}-"))
  serverDefaults: {physicalBlockSizeBytes: "4096", type: "*/diskTypes/pd-standard"}
- collection: snapshots
  automatic: .resource.self.autoCreated == true
- collection: addresses|globalAddresses
  automatic: .resource.self.purpose | IN("NAT_AUTO", "SERVERLESS", "DNS_RESOLVER")
  referable: [address]
  serverDefaults: {addressType: EXTERNAL, networkTier: PREMIUM}
- collection: forwardingRules|globalForwardingRules
  ephemeral: [IPAddress]
  serverDefaults: {IPProtocol: TCP, loadBalancingScheme: EXTERNAL, networkTier: PREMIUM}
- collection: instanceGroupManagers|regionInstanceGroupManagers
  makes: "[.resource.self.instanceGroup // empty]"
  referable: [instanceGroup]
  serverDefaults: {versions: [{instanceTemplate: "*"}], listManagedInstancesResults: PAGELESS}
# What GKE makes for its node pools, services and ingresses.
- collection: "*nstanceGroupManagers|*nstanceTemplates|instanceGroups|networkEndpointGroups|*orwardingRules|*ackendServices|*ealthChecks|*rlMaps|*argetHttp*Proxies|targetPools"
  automatic: .resource.self | (.name | test("^(gk[e3]-.*-[0-9a-f]{8}(-grp)?$|k8s[12]?-)")) or (.description // "" | contains("kubernetes.io/"))
- collection: "*ealthChecks"
  serverDefaults: {checkIntervalSec: 5, timeoutSec: 5, healthyThreshold: 2, unhealthyThreshold: 2, "*.proxyHeader": NONE}
- collection: backendServices|regionBackendServices
  serverDefaults: {timeoutSec: 30, sessionAffinity: NONE, affinityCookieTtlSec: 0, enableCDN: false, port: 80, connectionDraining: {drainingTimeoutSec: 0}}
- collection: targetPools
  serverDefaults: {sessionAffinity: NONE}
- collection: vpnTunnels
  serverDefaults: {ikeVersion: 2, sharedSecretHash: "*"}
- collection: licenses|futureReservations|regionCommitments|*ResizeRequests
  discoverable: false
- collection: "*"
  keywords: [GCE]
- collection: instances
  keywords: [VM, virtual machine, server]
- collection: networks
  keywords: [VPC]
- collection: addresses|globalAddresses
  keywords: [static IP address]
- collection: disks|regionDisks
  keywords: [persistent disk]
- collection: firewalls
  keywords: [firewall rule]
- collection: instanceGroupManagers|regionInstanceGroupManagers
  keywords: [managed instance group, MIG]
- collection: globalForwardingRules|forwardingRules|backendServices|regionBackendServices|urlMaps|targetHttpsProxies|targetHttpProxies|targetPools
  keywords: [load balancer]
- collection: forwardingRules
  keywords: [internal load balancer]
- collection: routers
  keywords: [Cloud NAT]
- collection: securityPolicies
  keywords: [Cloud Armor]
- collection: networkEndpointGroups|regionNetworkEndpointGroups
  keywords: [NEG]
- collection: resourcePolicies
  keywords: [snapshot schedule]
