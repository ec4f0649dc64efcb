collectionOverrides:
- collection: "*.teamFolders|*.folders"
  serverId: true
- collection: "*.repositories|*.workspaces"
  holdsData: true
