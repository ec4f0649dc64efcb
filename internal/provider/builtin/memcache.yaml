collectionOverrides:
- collection: "*.instances"
  holdsData: true
  immutable: [authorizedNetwork, reservedIpRangeId, zones, nodeConfig]
  updates:
  - fields: [parameters]
    calls: '[{method: "updateParameters", body: {updateMask: "params", parameters: {params: (.new.params // {})}}}]'
    warn: the new parameters are only staged. The nodes get them when applyParameters restarts them
