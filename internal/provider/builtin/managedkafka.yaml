collectionOverrides:
- collection: "*.clusters|*.topics"
  holdsData: true
