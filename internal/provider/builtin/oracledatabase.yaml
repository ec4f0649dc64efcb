collectionOverrides:
- collection: "*.autonomousDatabases|*.dbSystems|*VmClusters|*.cloudExadataInfrastructures|*.exascaleDbStorageVaults|*.goldengateDeployments"
  holdsData: true
