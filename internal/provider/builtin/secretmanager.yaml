collectionOverrides:
- collection: "*.secrets"
  holdsData: true
  alternatives: [[ttl, expireTime]]
- collection: "*.secrets|*.versions"
  sensitive: [payload.data]
- collection: projects.locations.secrets*
  regionalHost: secretmanager.{location}.rep.googleapis.com
