# The service is deployed once the VM's startup script has finished. Deployment Manager's
# templates did this with a Runtime Config waiter.
resources:
- name: backend
  type: compute.v1.instance
  properties:
    zone: us-central1-a
    machineType: zones/us-central1-a/machineTypes/e2-small
    disks:
    - boot: true
      autoDelete: true
      initializeParams:
        sourceImage: projects/debian-cloud/global/images/family/debian-12
    networkInterfaces:
    - network: global/networks/default
    metadata:
      items:
      - {key: enable-guest-attributes, value: "TRUE"}
      - key: startup-script
        value: |
          #!/bin/bash
          set -e
          # Install and start your software here.
          curl -X PUT --data ready -H "Metadata-Flavor: Google" \
            http://metadata.google.internal/computeMetadata/v1/instance/guest-attributes/startup/status

- name: backend-ready
  action: gcp-types/compute-v1:compute.instances.getGuestAttributes
  properties:
    zone: us-central1-a
    instance: $(ref.backend.id)     # a new VM has a new id, so it is waited for again
    variableKey: startup/status
  metadata:
    waitUntil: .resource.self.variableValue == "ready"
    timeoutSeconds: 900

- name: frontend
  type: gcp-types/run-v2:projects.locations.services
  properties:
    location: us-central1
    template:
      containers:
      - image: us-docker.pkg.dev/cloudrun/container/hello
        env:
        - name: BACKEND
          value: $(ref.backend.networkInterfaces[0].networkIP)
  metadata:
    dependsOn: [backend-ready]

outputs:
- name: url
  value: $(ref.frontend.uri)
