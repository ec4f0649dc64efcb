collectionOverrides:
- collection: "*.firewallpolicies|*.keys"
  serverId: true
