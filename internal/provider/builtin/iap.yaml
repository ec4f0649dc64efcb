collectionOverrides:
- collection: "*.identityAwareProxyClients"
  sensitive: [secret]
