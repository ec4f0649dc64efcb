collectionOverrides:
- collection: "*"
  outputOnly: [kind]
- collection: managedZones
  methodMap: {update: update}
  immutable: [dnsName, visibility, serviceDirectoryConfig]
  ignoredProperties: [project_id]
  ignoreUnknown: true
- collection: resourceRecordSets
  each: records
  unordered: [rrdatas]
  updates:
  - {fields: [ttl, rrdatas, routingPolicy], together: true}
