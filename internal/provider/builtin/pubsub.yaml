collectionOverrides:
- collection: projects.topics|projects.subscriptions
  settleSeconds: 10
- collection: projects.subscriptions
  immutable: [topic, filter, enableMessageOrdering]
  inputOnly: [pushConfig.attributes]
  alternatives: [[pubsubWrapper, noWrapper]]
