collectionOverrides:
- collection: "*sinks|*.metrics|*exclusions"
  options: {nameProperty: name}
- collection: "*.buckets"
  holdsData: true
# A metric takes its history with it. New labels may be added to it.
- collection: "*.metrics"
  holdsData: true
  keptWhileUsed: true
  immutable: [metricDescriptor.metricKind, metricDescriptor.valueType, "metricDescriptor.labels[*].valueType"]
  listKeys: {metricDescriptor.labels: key}
  inputOnly: [metricDescriptor.launchStage, metricDescriptor.metadata]
  updates:
  - fields: [metricDescriptor.labels]
    when: "[.old[]?.key] - [.new[]?.key] != []"
    replace: a metric's labels can be added to, but not removed or renamed
# An update that leaves these out asks for the shared writer again.
- collection: "*sinks"
  restate: [uniqueWriterIdentity, customWriterIdentity]
- collection: "*sinks|*.buckets|*.views|*.logScopes"
  automatic: .identity.id | startswith("_")
- collection: "*sinks"
  referable: [writerIdentity]
- collection: "*.savedQueries"
  discoverable: false
