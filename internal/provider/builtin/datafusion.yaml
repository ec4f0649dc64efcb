collectionOverrides:
- collection: "*.instances"
  holdsData: true
- collection: projects.locations.instances
  outputOnly: [-accelerators]
