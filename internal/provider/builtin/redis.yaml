collectionOverrides:
- collection: "*.instances|*.clusters"
  holdsData: true
