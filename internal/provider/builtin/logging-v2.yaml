collectionOverrides:
- collection: "*sinks|*.metrics|*exclusions"
  options: {nameProperty: name}
- {collection: projects.sinks, aliases: [sinks]}
- collection: "*.buckets"
  holdsData: true
