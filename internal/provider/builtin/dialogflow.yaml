collectionOverrides:
- collection: "*.locations.*"
  regionalHost: "{location}-dialogflow.googleapis.com"
