collectionOverrides:
- collection: "*.secrets"
  holdsData: true
- collection: projects.locations.secrets*
  regionalHost: secretmanager.{location}.rep.googleapis.com
