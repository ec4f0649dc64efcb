collectionOverrides:
- collection: buckets|objects
  holdsData: true
  precondition: {field: metageneration, query: ifMetagenerationMatch}
  outputOnly: [kind, id, selfLink, etag, generation, metageneration, owner, timeCreated, updated]
- collection: buckets
  immutable: [location, customPlacementConfig, hierarchicalNamespace]
  outputOnly: [projectNumber, locationType, retentionPolicy.effectiveTime, softDeletePolicy.effectiveTime]
  ignoredProperties: [website.notFoundpage]
- collection: buckets|objects
  updates:
  - fields: [predefinedAcl, predefinedDefaultObjectAcl]
    when: .new == null and (.old | IN("publicRead", "publicReadWrite", "authenticatedRead"))
    refuse: taking it out would leave the access that it gave. Set it to private or projectPrivate
- collection: objects|folders|managedFolders
  slashInId: true
  holdsData: true
- collection: objects
  protection: [temporaryHold, eventBasedHold]
- collection: projects.hmacKeys
  immutable: [serviceAccountEmail]
  sensitive: [secret]
- collection: buckets
  initialGrants: true
  answersInFull: true
