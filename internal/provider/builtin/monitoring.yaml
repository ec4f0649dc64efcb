collectionOverrides:
- collection: "*.alertPolicies|*.groups|*.notificationChannels|*.uptimeCheckConfigs|*.snoozes"
  serverId: true
- collection: "*.alertPolicies"
  listKeys: {conditions: displayName}
- collection: projects.metricDescriptors
  outputOnly: [name]
  inputOnly: [launchStage, metadata]
  options: {nameProperty: type}
- collection: "*.uptimeCheckConfigs"
  nestedMasks: true
