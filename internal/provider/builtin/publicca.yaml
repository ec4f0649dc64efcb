collectionOverrides:
- collection: "*.externalAccountKeys"
  sensitive: [b64MacKey]
