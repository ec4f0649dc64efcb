collectionOverrides:
- collection: typeProviders
  kind: typeProvider
