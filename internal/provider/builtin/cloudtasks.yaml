collectionOverrides:
- collection: "*.queues"
  nestedMasks: true
  holdsData: true
