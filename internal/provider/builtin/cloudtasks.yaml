collectionOverrides:
- collection: "*.queues"
  nestedMasks: true
  holdsData: true
- collection: "*.tasks"
  discoverable: false
