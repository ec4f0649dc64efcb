resources:
- name: example-topic
  type: gcp-types/pubsub-v1:projects.topics
  properties:
    labels:
      app: example
---
resources:
- name: example-topic
  type: gcp-types/pubsub-v1:projects.topics
  properties:
    labels:
      app: example
- name: example-subscription
  type: gcp-types/pubsub-v1:projects.subscriptions
  properties:
    topic: $(ref.example-topic.name)
    ackDeadlineSeconds: 20
    expirationPolicy: {}  # by default, a subscription is deleted after 31 idle days
