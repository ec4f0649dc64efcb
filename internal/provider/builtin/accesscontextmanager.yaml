collectionOverrides:
- collection: "*.gcpUserAccessBindings"
  serverId: true
- collection: "*.accessLevels"
  keptWhileUsed: true
