collectionOverrides:
# Its executions and their results go with it.
- collection: "*.workflows"
  holdsData: true
