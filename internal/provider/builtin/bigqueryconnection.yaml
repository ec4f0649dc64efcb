collectionOverrides:
- collection: "*.connections"
  nestedMasks: true
