collectionOverrides:
- collection: datasets|tables|routines|models
  precondition: {field: etag, header: If-Match}
- collection: datasets|tables|models
  holdsData: true
- collection: datasets
  immutable: [location]
  unordered: [access]
  listKeys: {access: "*"}
- collection: tables
  policyVersion: 1
