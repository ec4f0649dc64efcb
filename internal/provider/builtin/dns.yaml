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
  listKeys: {records: "name,type"}
  batch:
    method: dns.changes.create
    # The request's two lists.
    additions: additions
    deletions: deletions
    # The default quotas for one change: the length of each list, and the size of these fields in both.
    maxItems: 1000
    maxBytes: 100000
    measured: [rrdatas, routingPolicy]
    # A CNAME cannot stand beside other sets of its name, so the edits to one name share a change.
    together: name
    # The zone's list may spell a name in another case.
    ignoreCase: true
  unordered: [rrdatas]
  # A record set is patched, as gcloud does it. Terraform makes a change that deletes and adds it.
  updates:
  - {fields: [ttl, rrdatas, routingPolicy], together: true}
- collection: managedZones
  automatic: .resource.self.name | test("^gke-.*-[0-9a-f]{8}-")
  serverDefaults: {visibility: public, id: "*", nameServers: "*", cloudLoggingConfig: {}}
- collection: resourceRecordSets
  automatic: .resource.self.name == .parent.dnsName and (.resource.self.type | IN("SOA", "NS"))
