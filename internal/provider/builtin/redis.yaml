collectionOverrides:
- collection: "*.instances|*.clusters|*.backups|*.backupCollections"
  holdsData: true
- collection: "*.instances"
  immutable: [tier, locationId, alternativeLocationId, authorizedNetwork, connectMode, reservedIpRange,
    transitEncryptionMode, customerManagedKey]
  sensitive: [authString]
- collection: "*.clusters"
  immutable: [authorizationMode, transitEncryptionMode, zoneDistributionConfig, gcsSource, managedBackupSource]
  outputOnly: [-crossClusterReplicationConfig.clusterRole, -crossClusterReplicationConfig.primaryCluster.cluster,
    "-crossClusterReplicationConfig.secondaryClusters[*].cluster"]
