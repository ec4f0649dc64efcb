collectionOverrides:
- collection: "*.instances|*.runtimes"
  nestedMasks: true
  holdsData: true
