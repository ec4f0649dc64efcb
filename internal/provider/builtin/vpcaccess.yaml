collectionOverrides:
- collection: "*.connectors"
  immutable: [network, ipCidrRange, subnet, minThroughput, maxThroughput]
  updates:
  - {fields: [minInstances, maxInstances], together: true}
