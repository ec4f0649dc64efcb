resources:
- name: example-api
  type: gcp-types/serviceusage-v1:virtual.enableService
  properties:
    serviceName: run.googleapis.com
