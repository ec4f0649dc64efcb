# Where things may be. Put your own regions in the two patterns.
rules:
- name: allowed-regions
  match: run-v2:projects.locations.services
  require: &inRegion name.matches("/(locations|zones)/(us-central1|europe-west1)(-[a-z])?/")
  message: &message Use us-central1 or europe-west1.

- {name: allowed-regions, match: "run-v2:projects.locations.jobs", require: *inRegion, message: *message}
- {name: allowed-regions, match: "run-v2:run.projects.locations.jobs.run", require: "true"}
- {name: allowed-regions, match: "compute-v1:instances", require: *inRegion, message: *message}

- name: allowed-regions
  match: storage-v1:buckets
  require: resource.?location.orValue("US").matches("^(?i:us-central1|europe-west1)$")
  message: *message
