collectionOverrides:
- collection: "*.locations.*"
  regionalHost: "{region}-pubsublite.googleapis.com"
