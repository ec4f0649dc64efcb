resources:
- name: example-topic
  type: gcp-types/pubsub-v1:projects.topics
  properties:
    labels:
      app: example
- name: example-schedule
  type: gcp-types/cloudscheduler-v1:projects.locations.jobs
  properties:
    location: us-central1
    schedule: 0 3 * * *
    timeZone: Etc/UTC
    pubsubTarget:
      topicName: $(ref.example-topic.name)
      attributes:
        task: nightly
