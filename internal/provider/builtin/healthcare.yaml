collectionOverrides:
- collection: "*.datasets|*Stores"
  holdsData: true
