collectionOverrides:
- collection: "*.queues"
  nestedMasks: true
