collectionOverrides:
- collection: "*.privateClouds|*.clusters"
  holdsData: true
