collectionOverrides:
- collection: "projects.repos"
  holdsData: true
