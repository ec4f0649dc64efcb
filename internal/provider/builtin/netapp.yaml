collectionOverrides:
- collection: "*.volumes|*.backups|*.backupVaults|*.snapshots|*.storagePools"
  holdsData: true
