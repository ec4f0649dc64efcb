collectionOverrides:
- collection: "*.alertPolicies|*.groups|*.notificationChannels|*.uptimeCheckConfigs|*.snoozes"
  serverId: true
- collection: "*.alertPolicies"
  listKeys: {conditions: displayName}
- collection: "*.notificationChannels"
  keptWhileUsed: true
  # A webhook's token is a part of its URL.
  sensitive: [labels.service_key, labels.url]
- collection: projects.metricDescriptors
  holdsData: true
  outputOnly: [name]
  inputOnly: [launchStage, metadata]
  options: {nameProperty: type}
- collection: "*.uptimeCheckConfigs"
  nestedMasks: true
  keptWhileUsed: true
  immutable: [monitoredResource, resourceGroup, syntheticMonitor]
