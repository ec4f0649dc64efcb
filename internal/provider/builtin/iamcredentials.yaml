collectionOverrides:
- collection: "*.serviceAccounts"
  sensitive: [signedJwt]
