collectionOverrides:
- collection: "*.instances|*.runtimes"
  nestedMasks: true
