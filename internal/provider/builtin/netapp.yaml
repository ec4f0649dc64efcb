collectionOverrides:
- collection: "*.volumes|*.backups"
  holdsData: true
