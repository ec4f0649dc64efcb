collectionOverrides:
- collection: "*.transferConfigs"
  serverId: true
