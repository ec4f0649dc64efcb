# Images come from the project's own Artifact Registry.
rules:
- name: allowed-registries
  match: run-v2:projects.locations.services
  require: resource.template.containers.all(c, c.image.matches("^[a-z0-9-]+-docker[.]pkg[.]dev/") && c.image.split("/")[1] == project)
  message: &message Use an image from this project's Artifact Registry.

- name: allowed-registries
  match: run-v2:projects.locations.jobs
  require: resource.template.template.containers.all(c, c.image.matches("^[a-z0-9-]+-docker[.]pkg[.]dev/") && c.image.split("/")[1] == project)
  message: *message

- {name: allowed-registries, match: "run-v2:run.projects.locations.jobs.run", require: "true"}
