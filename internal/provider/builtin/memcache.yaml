collectionOverrides:
- collection: "*.instances"
  holdsData: true
  immutable: [authorizedNetwork, reservedIpRangeId, zones, nodeConfig]
