collectionOverrides:
- collection: "*keys"
  sensitive: [keyString]
