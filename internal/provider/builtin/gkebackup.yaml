collectionOverrides:
- collection: "*.backups"
  holdsData: true
