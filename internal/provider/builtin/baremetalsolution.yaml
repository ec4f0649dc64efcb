collectionOverrides:
- collection: "*.nfsShares|*.snapshots"
  holdsData: true
