collectionOverrides:
# Deleting one destroys all that it made.
- collection: "*.deployments"
  holdsData: true
