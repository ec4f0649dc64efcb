collectionOverrides:
# A trigger is addressed by its short name as well as by the id that the server makes.
- collection: "*.triggers"
  options: {nameProperty: name}
- collection: "*.workerPools"
  nestedMasks: true
- collection: "*.githubEnterpriseConfigs"
  sensitive: [webhookKey]
