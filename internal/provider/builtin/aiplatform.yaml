collectionOverrides:
- collection: "*.locations.*"
  regionalHost: "{location}-aiplatform.googleapis.com"
- collection: "*.cachedContents|*.schedules"
  serverId: true
- collection: "*.featurestores"
  nestedMasks: true
