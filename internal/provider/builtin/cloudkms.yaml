collectionOverrides:
# What a key has encrypted is lost with it, and its name can never be used again.
- collection: "*.keyRings|*.cryptoKeys|*.cryptoKeyVersions"
  holdsData: true
  methodMap: {delete: none}
