collectionOverrides:
- collection: projects.configs.waiters
  timeoutSeconds: 7200
