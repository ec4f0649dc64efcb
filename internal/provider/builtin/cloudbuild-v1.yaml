collectionOverrides:
- collection: "*.triggers"
  serverId: true
