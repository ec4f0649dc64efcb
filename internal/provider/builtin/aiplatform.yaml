collectionOverrides:
- collection: "*.locations.*"
  regionalHost: "{location}-aiplatform.googleapis.com"
- collection: "*.cachedContents|*.schedules"
  serverId: true
- collection: "*.featurestores"
  nestedMasks: true
- collection: "*.datasets|*.featurestores|*.featurestores.entityTypes|*.featureOnlineStores|*.indexes|*.metadataStores|*.ragCorpora|*.tensorboards"
  holdsData: true
- collection: "*Jobs|*Pipelines|*.metadataStores.*|*.tensorboards.*|*.datasets.*|*.studies.*|*.memories|*.cachedContents"
  discoverable: false
