collectionOverrides:
- collection: buckets|objects
  holdsData: true
  precondition: {field: metageneration, query: ifMetagenerationMatch}
  outputOnly: [kind, id, selfLink, etag, generation, metageneration, owner, timeCreated, updated]
- collection: buckets
  immutable: [location, customPlacementConfig, hierarchicalNamespace]
  outputOnly: [projectNumber, locationType, retentionPolicy.effectiveTime, softDeletePolicy.effectiveTime]
  inputOnly: [defaultObjectAcl]
  ignoredProperties: [website.notFoundpage]
- collection: buckets|objects
  inputOnly: [acl]
  updates:
  - fields: [predefinedAcl, predefinedDefaultObjectAcl]
    when: .new == null and (.old | IN("publicRead", "publicReadWrite", "authenticatedRead"))
    refuse: taking it out would leave the access that it gave. Set it to private or projectPrivate
  options:
    inputMappings:
    # By default a write answers with a declared access list and a read does not, which would pass for drift.
    - fieldName: projection
      location: QUERY
      methodMatch: ^(insert|patch|update)$
      value: .resource.properties | select(.acl // .defaultObjectAcl) | .projection // "noAcl"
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
- collection: buckets
  automatic: .resource.self.name | test("^(gcf-(v2-)?(sources|uploads)-[0-9]+-|run-sources-|dataproc-(staging|temp)-)|(\\.appspot\\.com|_cloudbuild)$")
  serverDefaults: {storageClass: STANDARD, rpo: DEFAULT, softDeletePolicy.retentionDurationSeconds: "604800", satisfiesPZI: "*", satisfiesPZS: "*",
    iamConfiguration.bucketPolicyOnly: "*", iamConfiguration.publicAccessPrevention: inherited,
    iamConfiguration.uniformBucketLevelAccess.enabled: false, iamConfiguration.uniformBucketLevelAccess.lockedTime: "*",
    'accessControl["roles/storage.legacy*"]["project*"]': "*"}
# These are a bucket's data, or another view of its policy.
- collection: objects|folders|*AccessControls
  discoverable: false
