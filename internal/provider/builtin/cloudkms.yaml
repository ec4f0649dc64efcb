collectionOverrides:
# What a key has encrypted is lost with it, and its name can never be used again.
- collection: "*.keyRings|*.cryptoKeys|*.cryptoKeyVersions"
  holdsData: true
  methodMap: {delete: none}
- collection: "*.cryptoKeys"
  immutable: [versionTemplate.protectionLevel]
- collection: "*.cryptoKeys|*.cryptoKeyVersions"
  sensitive: [plaintext, additionalAuthenticatedData]
# The answer of generateRandomBytes.
- collection: projects.locations
  sensitive: [data]
- collection: "*.cryptoKeyVersions|*.importJobs"
  discoverable: false
