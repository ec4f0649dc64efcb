collectionOverrides:
- collection: "*.bareMetalClusters|*.vmwareClusters"
  holdsData: true
