collectionOverrides:
- collection: "*.gcpUserAccessBindings"
  serverId: true
