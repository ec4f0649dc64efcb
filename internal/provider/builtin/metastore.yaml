collectionOverrides:
- collection: "*.services|*.backups"
  holdsData: true
