collectionOverrides:
# Apigee's `name` is the short id.
- collection: "organizations.environments|organizations.envgroups|organizations.instances|organizations.apiproducts|organizations.datacollectors|*.targetservers|*.references|*.keyvaluemaps|*.keystores"
  options: {nameProperty: name}
- collection: "*.attachments|*.overrides"
  serverId: true
- collection: "organizations|organizations.instances|*.keyvaluemaps|*.keystores"
  holdsData: true
- collection: "*.apps|*.apps.keys|*.apps.keys.create"
  sensitive: [consumerSecret, "credentials[*].consumerSecret"]
- collection: "*.keyvaluemaps.entries"
  sensitive: [value]
