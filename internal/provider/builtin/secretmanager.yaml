collectionOverrides:
- collection: "*.secrets"
  holdsData: true
- {collection: projects.secrets, aliases: [secrets]}
- collection: projects.locations.secrets*
  regionalHost: secretmanager.{location}.rep.googleapis.com
