collectionOverrides:
# The date is the one that Google gives in the Firebase CLI.
- collection: "*"
  shutdown:
    name: Runtime Config
    date: "2027-03-31"
    advice: replace a waiter by metadata.waitUntil on a VM's guest attribute, and take boot scripts off it too
- collection: projects.configs.waiters
  timeoutSeconds: 7200
