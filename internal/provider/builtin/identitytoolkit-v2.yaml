collectionOverrides:
- collection: projects|projects.tenants
  sensitive: [hashConfig.signerKey, signIn.hashConfig.signerKey]
# A tenant's users go with it.
- collection: projects.tenants
  holdsData: true
