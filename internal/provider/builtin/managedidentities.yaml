collectionOverrides:
- collection: "*.domains|*.backups"
  holdsData: true
- collection: "*.domains"
  sensitive: [trust.trustHandshakeSecret, "trusts[*].trustHandshakeSecret"]
