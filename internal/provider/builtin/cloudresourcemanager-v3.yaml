collectionOverrides:
- collection: projects
  immutable: [parent]
  options: {nameProperty: projectId}
