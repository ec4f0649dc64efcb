collectionOverrides:
- collection: "*.jobs"
  derivedDefaults: {audience: [uri]}
- collection: "*.jobs"
  answersInFull: true
