resources:
# This only reads the project, for its id.
- name: project
  action: gcp-types/cloudresourcemanager-v3:cloudresourcemanager.projects.get
- name: example-spanner
  type: gcp-types/spanner-v1:projects.instances
  properties:
    displayName: Example
    config: projects/$(ref.project.projectId)/instanceConfigs/regional-us-central1
    processingUnits: 100
---
resources:
# This only reads the project, for its id.
- name: project
  action: gcp-types/cloudresourcemanager-v3:cloudresourcemanager.projects.get
- name: example-spanner
  type: gcp-types/spanner-v1:projects.instances
  properties:
    displayName: Example
    config: projects/$(ref.project.projectId)/instanceConfigs/regional-us-central1
    processingUnits: 100
- name: example-spanner-database
  type: gcp-types/spanner-v1:projects.instances.databases
  properties:
    parent: $(ref.example-spanner.name)
    name: example
    extraStatements:
    - CREATE TABLE Events (Id STRING(36) NOT NULL) PRIMARY KEY (Id)
