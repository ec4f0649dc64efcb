collectionOverrides:
- collection: "*.databases|*.tables"
  nestedMasks: true
