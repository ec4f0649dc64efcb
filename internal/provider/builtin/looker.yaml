collectionOverrides:
- collection: "*.instances|*.backups"
  holdsData: true
