collectionOverrides:
- collection: "*.instances|*.tables|*.backups|*.materializedViews"
  holdsData: true
