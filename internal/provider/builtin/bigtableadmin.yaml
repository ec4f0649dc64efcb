collectionOverrides:
- collection: "*.instances|*.tables|*.backups"
  holdsData: true
