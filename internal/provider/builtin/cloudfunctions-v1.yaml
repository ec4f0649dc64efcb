collectionOverrides:
- collection: "*.functions"
  immutable: [eventTrigger.eventType]
  updates:
  - {fields: [vpcConnector, vpcConnectorEgressSettings], together: true}
  bookkeeping: [labels.deployment-tool, sourceUploadUrl]
