collectionOverrides:
- collection: "*.authConfigs"
  sensitive: [decryptedCredential]
