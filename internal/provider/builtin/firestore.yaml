collectionOverrides:
- collection: "projects.databases"
  holdsData: true
