collectionOverrides:
- collection: "*.secrets"
  holdsData: true
  alternatives: [[ttl, expireTime]]
- collection: projects.locations.secrets*
  regionalHost: secretmanager.{location}.rep.googleapis.com
