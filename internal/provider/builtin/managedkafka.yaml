collectionOverrides:
- collection: "*.clusters|*.topics"
  holdsData: true
- collection: "*.clusters"
  nestedMasks: true
