collectionOverrides:
- collection: "*.functions"
  immutable: [eventTrigger.eventType]
