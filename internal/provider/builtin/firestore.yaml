collectionOverrides:
- collection: "projects.databases"
  holdsData: true
  immutable: [locationId, cmekConfig, firestoreDataAccessMode, mongodbCompatibleDataAccessMode]
- collection: "*.backups"
  holdsData: true
- collection: "*.backupSchedules"
  immutable: [dailyRecurrence, weeklyRecurrence]
- collection: "*.documents"
  discoverable: false
