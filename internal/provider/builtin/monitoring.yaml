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
  # A create updates a descriptor that exists, and never takes a label away.
  methodMap: {update: create}
  immutable: [metricKind, valueType, "labels[*].valueType"]
  listKeys: {labels: key}
  updates:
  - fields: [labels]
    when: "[.old[]?.key] - [.new[]?.key] != []"
    replace: a metric's labels can be added to, but not removed or renamed
  options: {nameProperty: type}
- collection: "*.uptimeCheckConfigs"
  nestedMasks: true
  keptWhileUsed: true
  immutable: [monitoredResource, resourceGroup, syntheticMonitor]
- collection: "*.alertPolicies"
  serverDefaults: {"conditions[*].name": "*", creationRecord: "*", mutationRecord: "*", validity: "*"}
- collection: "*.notificationChannels"
  serverDefaults: {creationRecord: "*", mutationRecords: "*", verificationStatus: "*"}
- collection: projects.metricDescriptors
  listFilter: metric.type = starts_with("custom.googleapis.com/")
- collection: "*.timeSeries|*.snoozes"
  discoverable: false
