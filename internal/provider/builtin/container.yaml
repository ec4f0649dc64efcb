collectionOverrides:
- collection: "*.clusters|*.nodePools"
  timeoutSeconds: 3600
  precondition: {field: ""}
  options: {nameProperty: name}
- collection: "*.clusters"
  holdsData: true
  immutable: [privateClusterConfig.masterIpv4CidrBlock, privateClusterConfig.privateEndpointSubnetwork]
# An update takes one field a call, under a name of its own.
- collection: "*.clusters"
  setters:
    "*": update:update.desired{Field}
    networkConfig.*: update:update.desired{Field}
    autoscaling: update:update.desiredClusterAutoscaling
    nodePoolAutoConfig.networkTags: update:update.desiredNodePoolAutoConfigNetworkTags
    nodePoolAutoConfig.resourceManagerTags: update:update.desiredNodePoolAutoConfigResourceManagerTags
    nodePoolDefaults.nodeConfigDefaults.loggingConfig: update:update.desiredNodePoolLoggingConfig
    nodePoolDefaults.nodeConfigDefaults.gcfsConfig: update:update.desiredGcfsConfig
    ipAllocationPolicy.stackType: update:update.desiredStackType
    addonsConfig: update:update.desiredAddonsConfig
    locations: update:update.desiredLocations
- collection: projects.locations.clusters
  aliases: [clusters]
  setters: {loggingService: setLogging, monitoringService: setMonitoring, legacyAbac.enabled: setLegacyAbac}
- collection: projects.zones.clusters
  setters: {loggingService: logging, monitoringService: monitoring, resourceLabels: resourceLabels, legacyAbac.enabled: legacyAbac}
- collection: "*.nodePools"
  setters:
    "*": update:{field}
    config.*: update:{field}
    version: update:nodeVersion
    config.labels: update:labels.labels
    config.resourceLabels: update:resourceLabels.labels
    config.tags: update:tags.tags
    config.taints: update:taints.taints
- collection: projects.zones.clusters.nodePools
  setters: {autoscaling: autoscaling}
