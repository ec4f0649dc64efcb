collectionOverrides:
- collection: "*.locations.*"
  regionalHost: parametermanager.{location}.rep.googleapis.com
