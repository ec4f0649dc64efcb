collectionOverrides:
- collection: "*.workstationConfigs"
  nestedMasks: true
