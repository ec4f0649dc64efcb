collectionOverrides:
- collection: projects.topics|projects.subscriptions
  settleSeconds: 10
# These keep the messages that nobody has taken yet.
- collection: projects.subscriptions|projects.snapshots
  holdsData: true
- collection: projects.subscriptions
  immutable: [topic, filter, enableMessageOrdering]
  keywords: [push, pull]
  inputOnly: [pushConfig.attributes]
  alternatives: [[pubsubWrapper, noWrapper]]
# A new definition is a new revision of the schema.
- collection: projects.schemas
  methodMap: {update: commit}
- collection: projects.topics|projects.subscriptions
  answersInFull: true
  automatic: .identity.id | test("^(eventarc-|gcf-|container-analysis-)")
- collection: projects.subscriptions
  serverDefaults: {ackDeadlineSeconds: 10, messageRetentionDuration: 604800s, pushConfig: {}, expirationPolicy: {ttl: 2678400s}}
