collectionOverrides:
- collection: "*.locations.*"
  regionalHost: parametermanager.{location}.rep.googleapis.com
- collection: "*.parameters|*.versions"
  holdsData: true
- collection: "*.versions"
  sensitive: [payload.data, renderedPayload]
