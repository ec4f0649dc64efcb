collectionOverrides:
- collection: "*.issues|*.issueComments|*.pullRequestComments"
  serverId: true
- collection: "*.instances|*.repositories"
  holdsData: true
- collection: "*.hooks"
  sensitive: [sensitiveQueryString]
