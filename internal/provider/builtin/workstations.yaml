collectionOverrides:
- collection: "*.workstationConfigs"
  nestedMasks: true
# A workstation's home disk goes with it, unless its config retains the disk.
- collection: "*.workstations"
  holdsData: true
