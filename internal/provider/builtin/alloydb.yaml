collectionOverrides:
- collection: "*.clusters|*.backups"
  holdsData: true
- collection: "*.instances"
  nestedMasks: true
