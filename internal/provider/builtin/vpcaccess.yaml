collectionOverrides:
- collection: "*.connectors"
  immutable: [network, ipCidrRange, subnet, minThroughput, maxThroughput]
