resources:
- name: example-queue
  type: gcp-types/cloudtasks-v2:projects.locations.queues
  properties:
    location: us-central1
    rateLimits:
      maxDispatchesPerSecond: 10
    retryConfig:
      maxAttempts: 5
