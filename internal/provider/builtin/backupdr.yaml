collectionOverrides:
- collection: "*.backupVaults|*.backups|*.managementServers"
  holdsData: true
