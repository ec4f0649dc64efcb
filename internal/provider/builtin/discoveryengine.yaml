collectionOverrides:
- collection: "*.locations.*"
  regionalHost: "{location}-discoveryengine.googleapis.com"
- collection: "*.dataStores"
  holdsData: true
