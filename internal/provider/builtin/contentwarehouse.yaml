collectionOverrides:
- collection: "*.documentSchemas|*.ruleSets"
  serverId: true
