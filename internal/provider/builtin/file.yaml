collectionOverrides:
- collection: "*.instances|*.backups|*.snapshots"
  holdsData: true
