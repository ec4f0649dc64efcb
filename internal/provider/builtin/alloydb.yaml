collectionOverrides:
- collection: "*.clusters|*.backups"
  holdsData: true
  immutable: [encryptionConfig]
- collection: "*.backups"
  immutable: [clusterName]
- collection: "*.clusters"
  immutable: [network, networkConfig.network]
  updates:
  - {fields: [databaseVersion], method: "upgrade:version"}
- collection: "*.instances"
  nestedMasks: true
  immutable: [instanceType, networkConfig.allocatedIpRangeOverride]
- collection: "*.users"
  immutable: [userType]
