collectionOverrides:
- collection: "*.instances|*.backups|*.snapshots|*.shares|*.volumes"
  holdsData: true
- collection: "*.instances"
  immutable: [tier, protocol, networks, kmsKeyName, replication, "fileShares[*].sourceBackup",
    "fileShares[*].sourceBackupdrBackup"]
- collection: "*.backups"
  immutable: [sourceFileShare]
- collection: "*.instances"
  keywords: [Filestore, NFS share]
