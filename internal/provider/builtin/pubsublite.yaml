collectionOverrides:
- collection: "*.locations.*"
  regionalHost: "{region}-pubsublite.googleapis.com"
- collection: "admin.*.topics|admin.*.subscriptions"
  holdsData: true
