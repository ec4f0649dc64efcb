collectionOverrides:
- collection: "*.jobs"
  derivedDefaults: {audience: [uri]}
