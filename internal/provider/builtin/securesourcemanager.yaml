collectionOverrides:
- collection: "*.issues|*.issueComments|*.pullRequestComments"
  serverId: true
