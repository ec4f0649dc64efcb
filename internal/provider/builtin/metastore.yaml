collectionOverrides:
- collection: "*.services"
  holdsData: true
