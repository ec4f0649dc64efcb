resources:
- name: example-topic
  type: gcp-types/pubsub-v1:projects.topics
  properties:
    labels:
      app: example
# A sink writes nothing until its own account may publish.
- name: example-sink-grant
  type: gcp-types/pubsub-v1:virtual.projects.topics.iamMemberBinding
  properties:
    resource: $(ref.example-topic.name)
    role: roles/pubsub.publisher
    member: $(ref.example-sink.writerIdentity)
- name: example-sink
  type: gcp-types/logging-v2:projects.sinks
  properties:
    destination: pubsub.googleapis.com/$(ref.example-topic.name)
    filter: severity >= ERROR
    uniqueWriterIdentity: true
---
resources:
- name: example-errors
  type: gcp-types/logging-v2:projects.metrics
  properties:
    filter: severity >= ERROR
    description: Counts the errors in the logs
