collectionOverrides:
# Apigee's `name` is the short id.
- collection: "organizations.environments|organizations.envgroups|organizations.instances|organizations.apiproducts|organizations.datacollectors|*.targetservers|*.references|*.keyvaluemaps|*.keystores"
  options: {nameProperty: name}
- collection: "*.attachments|*.overrides"
  serverId: true
