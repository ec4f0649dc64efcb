collectionOverrides:
- collection: "*.nodes"
  holdsData: true
