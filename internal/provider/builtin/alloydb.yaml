collectionOverrides:
- collection: "*.clusters|*.backups"
  holdsData: true
