collectionOverrides:
- collection: "*.teamFolders|*.folders"
  serverId: true
