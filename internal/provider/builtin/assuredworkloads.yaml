collectionOverrides:
- collection: "*.locations.*"
  regionalHost: "{location}-assuredworkloads.googleapis.com"
