collectionOverrides:
- collection: "*.datasets|*Stores"
  holdsData: true
- collection: "*Stores.*"
  discoverable: false
