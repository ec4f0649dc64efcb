collectionOverrides:
- collection: "*.repositories"
  holdsData: true
- collection: projects.locations.repositories
  immutable: [format, mode, kmsKeyName]
