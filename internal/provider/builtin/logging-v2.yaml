collectionOverrides:
- collection: "*sinks|*.metrics|*exclusions"
  options: {nameProperty: name}
- collection: "*.buckets"
  holdsData: true
