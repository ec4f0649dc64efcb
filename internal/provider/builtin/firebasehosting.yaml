collectionOverrides:
- collection: projects.sites
  holdsData: true
