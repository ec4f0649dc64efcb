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
  # A record set is patched, as gcloud does it. Terraform makes a change that deletes and adds it.
  updates:
  - {fields: [ttl, rrdatas, routingPolicy], together: true}
- collection: managedZones
  automatic: .resource.self.name | test("^gke-.*-[0-9a-f]{8}-")
  serverDefaults: {visibility: public, id: "*", nameServers: "*", cloudLoggingConfig: {}}
- collection: resourceRecordSets
  automatic: .resource.self.name == .parent.dnsName and (.resource.self.type | IN("SOA", "NS"))
