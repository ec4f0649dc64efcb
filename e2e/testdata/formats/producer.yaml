resources:
- name: feed
  type: gcp-types/pubsub-v1:projects.topics
  metadata: {deletePolicy: PREVENT}
- name: pepper
  type: gcp-types/secretmanager-v1:projects.secrets
  properties: {replication: {automatic: {}}}
- name: pepper-value
  type: gcp-types/secretmanager-v1:projects.secrets.versions
  properties: {parent: $(ref.pepper.name), generate: {length: 24}}
outputs:
- {name: feed, value: $(ref.feed.name)}
