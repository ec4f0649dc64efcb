collectionOverrides:
- collection: "*.functions"
  immutable: [eventTrigger.eventType]
  updates:
  - {fields: [vpcConnector, vpcConnectorEgressSettings], together: true}
  bookkeeping: [labels.deployment-tool, sourceUploadUrl]
- collection: projects.locations.functions
  # Version 2 lists these functions too, and cannot change them.
  discoverable: true
