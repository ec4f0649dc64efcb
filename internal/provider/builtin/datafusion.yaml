collectionOverrides:
- collection: "*.instances"
  holdsData: true
