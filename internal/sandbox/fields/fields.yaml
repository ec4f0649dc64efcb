# How the most used collections treat their fields; facts.go explains the keys. For a collection that is listed, this
# file is the whole truth and its description's labels count for nothing. "*" adds to the other entries of its API.
#
# The facts come from the APIs' references, Magic Modules, gcloud's flags and public reports, never from the gateway's
# provider files. A collection with no update method needs no list of immutable fields.

accesscontextmanager:
  accessLevels: {}

artifactregistry:
  repositories:
    outputOnly: [createTime, updateTime, registryUri, sizeBytes]
    immutable: [format, mode, kmsKeyName, mavenConfig.versionPolicy, remoteRepositoryConfig.dockerRepository]

bigquery:
  "*":
    outputOnly: [id, etag, selfLink, creationTime, lastModifiedTime, type]
  datasets:
    immutable: [location]
  tables:
    outputOnly: [location, numBytes, numLongTermBytes, numRows]
    immutable: [timePartitioning.field, rangePartitioning]

cloudfunctions:
  functions:
    outputOnly: [createTime, updateTime, state, status, stateMessages, url, versionId, buildId, buildName, httpsTrigger.url,
                 buildConfig.build, buildConfig.sourceProvenance, serviceConfig.uri, serviceConfig.service, serviceConfig.revision]
    inputOnly: [sourceToken]

cloudkms:
  cryptoKeys:
    outputOnly: [name, createTime, primary]
    immutable: [purpose, importOnly, destroyScheduledDuration, versionTemplate.protectionLevel]

cloudscheduler:
  jobs:
    outputOnly: [state, status, scheduleTime, lastAttemptTime, userUpdateTime]

compute:
  "*":
    outputOnly: [kind, id, selfLink, creationTimestamp, region, zone]
    inputOnly: [params]
  instances:
    outputOnly: [status, statusMessage, cpuPlatform, startRestricted, lastStartTimestamp, lastStopTimestamp, resourceStatus,
                 disks.index, disks.licenses, networkInterfaces.name]
    inputOnly: [disks.initializeParams]
    immutable: [hostname, confidentialInstanceConfig]
  instanceTemplates regionInstanceTemplates: {}
  instanceGroupManagers regionInstanceGroupManagers:
    outputOnly: [status, currentActions, instanceGroup]
    createOnly: [namedPorts]
    immutable: [distributionPolicy.zones]
  autoscalers regionAutoscalers:
    outputOnly: [status, statusDetails, recommendedSize]
  disks regionDisks:
    outputOnly: [status, users, sourceImageId, sourceSnapshotId, lastAttachTimestamp, lastDetachTimestamp]
    createOnly: [resourcePolicies]
    immutable: [type, sourceImage, sourceSnapshot, sourceInstantSnapshot, diskEncryptionKey, storagePool, physicalBlockSizeBytes, replicaZones]
  networks:
    outputOnly: [selfLinkWithId, peerings, subnetworks, gatewayIPv4]
    immutable: [description, IPv4Range, autoCreateSubnetworks, networkProfile]
    ownCall: [mtu]
  subnetworks:
    outputOnly: [gatewayAddress, state, ipv6CidrRange]
    immutable: [network, description, ipCidrRange, privateIpGoogleAccess]
    ownCall: [secondaryIpRanges, logConfig, role]
  firewalls:
    immutable: [network, direction]
  routes:
    outputOnly: [warnings, routeStatus, routeType, nextHopPeering]
  routers:
    immutable: [network, encryptedInterconnectRouter]
  addresses globalAddresses:
    outputOnly: [status, users, labels]
  targetVpnGateways:
    outputOnly: [status, tunnels, forwardingRules]
  vpnTunnels:
    outputOnly: [status, detailedStatus, labels]
  forwardingRules globalForwardingRules:
    outputOnly: [selfLinkWithId, serviceName, pscConnectionId, pscConnectionStatus, labels]
    createOnly: [backendService]
    immutable: [IPAddress, IPProtocol, ipVersion, portRange, ports, allPorts, network, subnetwork, serviceLabel]
  backendServices regionBackendServices backendBuckets:
    outputOnly: [securityPolicy, edgeSecurityPolicy, usedBy]
    immutable: [network]
  securityPolicies regionSecurityPolicies:
    outputOnly: [labels]
    immutable: [type]
  targetPools:
    outputOnly: [securityPolicy]
  sslCertificates regionSslCertificates:
    outputOnly: [expireTime, subjectAlternativeNames, managed.status, managed.domainStatus]
    inputOnly: [privateKey, selfManaged.privateKey]
  healthChecks regionHealthChecks httpHealthChecks httpsHealthChecks: {}
  urlMaps regionUrlMaps targetHttpProxies targetHttpsProxies targetTcpProxies: {}
  regionNetworkEndpointGroups:
    outputOnly: [size]

container:
  clusters:
    outputOnly: [id, selfLink, zone, location, endpoint, status, createTime, currentMasterVersion, currentNodeVersion, currentNodeCount,
                 servicesIpv4Cidr, instanceGroupUrls, masterAuth.clusterCaCertificate, networkConfig.network, networkConfig.subnetwork]
  nodePools:
    outputOnly: [selfLink, etag, status, conditions, instanceGroupUrls, podIpv4CidrSize]

dns:
  managedZones:
    outputOnly: [id, creationTime, nameServers]
    immutable: [dnsName, visibility]
  resourceRecordSets: {}

eventarc:
  triggers:
    outputOnly: [uid, etag, createTime, updateTime, conditions, transport.pubsub.subscription]
    immutable: [channel, transport.pubsub.topic]

file:
  instances:
    outputOnly: [name, state, createTime, networks.ipAddresses]
    inputOnly: [tags]
    maskable: [description, fileShares, labels, performanceConfig, deletionProtectionEnabled, deletionProtectionReason, directoryServices]

firestore:
  databases:
    outputOnly: [uid, createTime, updateTime, keyPrefix, earliestVersionTime, versionRetentionPeriod]
    inputOnly: [tags]
    immutable: [locationId, cmekConfig, databaseEdition]

iam:
  serviceAccounts:
    outputOnly: [email, projectId, uniqueId, oauth2ClientId, disabled]
  roles:
    outputOnly: [deleted]

logging:
  sinks:
    outputOnly: [createTime, updateTime, writerIdentity, resourceName]

monitoring:
  alertPolicies notificationChannels: {}
  uptimeCheckConfigs:
    immutable: [monitoredResource, resourceGroup]

pubsub:
  projects.topics:
    outputOnly: [state]
    inputOnly: [tags]
  projects.subscriptions:
    outputOnly: [state, topicMessageRetentionDuration]
    inputOnly: [tags]
    immutable: [filter, enableMessageOrdering]

redis:
  instances:
    outputOnly: [state, createTime, host, port, currentLocationId, nodes, readEndpoint, readEndpointPort, persistenceIamIdentity, serverCaCerts]
    inputOnly: [tags]
    maskable: [displayName, labels, memorySizeGb, redisConfigs, replicaCount, authEnabled, maintenancePolicy, maintenanceVersion,
               persistenceConfig, readReplicasMode, secondaryIpRange]

run:
  services jobs workerPools:
    outputOnly: [uid, generation, observedGeneration, createTime, updateTime, deleteTime, expireTime, creator, lastModifier,
                 reconciling, conditions, terminalCondition, satisfiesPzs, threatDetectionEnabled, uri, urls,
                 latestCreatedRevision, latestReadyRevision, trafficStatuses, instanceSplitStatuses, executionCount, latestCreatedExecution,
                 buildConfig.name, template.containers.buildInfo, template.template.containers.buildInfo]

secretmanager:
  secrets:
    outputOnly: [name, createTime]
    inputOnly: [ttl, tags]
    immutable: [replication]

spanner:
  instances:
    outputOnly: [state, createTime, updateTime]
    immutable: [config]
  databases:
    outputOnly: [state, createTime, databaseDialect, encryptionConfig, versionRetentionPeriod, earliestVersionTime, reconciling]
    maskable: [enableDropProtection]

sqladmin:
  instances:
    outputOnly: [state, createTime, connectionName, databaseInstalledVersion, ipAddresses, serverCaCert, serviceAccountEmailAddress]
    inputOnly: [rootPassword, tags, includeReplicasForMajorVersionUpgrade]
    immutable: [region, diskEncryptionConfiguration, settings.collation]
    ownCall: [databaseVersion]
  databases: {}
  users:
    inputOnly: [password]

storage:
  buckets:
    outputOnly: [timeCreated, updated, generation, metageneration, projectNumber, locationType]
    immutable: [location, hierarchicalNamespace]

vpcaccess:
  connectors:
    outputOnly: [state, connectedProjects]
    immutable: [network, ipCidrRange, subnet]
    maskable: [machineType, minInstances, maxInstances]
