collectionOverrides:
- collection: "*.documentSchemas|*.ruleSets"
  serverId: true
- collection: "*.documents"
  holdsData: true
