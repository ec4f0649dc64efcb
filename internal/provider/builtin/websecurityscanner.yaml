collectionOverrides:
- collection: "*.scanConfigs"
  serverId: true
