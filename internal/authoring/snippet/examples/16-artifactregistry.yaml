resources:
- name: example-images
  type: gcp-types/artifactregistry-v1:projects.locations.repositories
  properties:
    location: us-central1
    format: DOCKER
