collectionOverrides:
- collection: "*.certificates|*.certificateMaps|*.certificateIssuanceConfigs|*.dnsAuthorizations|*.trustConfigs"
  keptWhileUsed: true
- collection: "*.certificateMapEntries"
  immutable: [hostname, matcher]
- collection: "*.certificateIssuanceConfigs"
  immutable: [certificateAuthorityConfig, keyAlgorithm, lifetime, rotationWindowPercentage]
