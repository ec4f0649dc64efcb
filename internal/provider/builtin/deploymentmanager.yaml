collectionOverrides:
- collection: typeProviders
  kind: typeProvider
- collection: "*"
  discoverable: false
