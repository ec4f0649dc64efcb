collectionOverrides:
- collection: "*.locations.*"
  regionalHost: "{location}-discoveryengine.googleapis.com"
