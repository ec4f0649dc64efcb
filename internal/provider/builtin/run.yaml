projectSegment: namespaces
collectionOverrides:
- collection: "*"
  timeoutSeconds: 1200
