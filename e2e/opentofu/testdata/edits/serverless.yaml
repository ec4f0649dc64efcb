- type: gcp-types/run-v2:projects.locations.services
  properties: |
    location: us-central1
    ingress: INGRESS_TRAFFIC_ALL
    template:
      containers: [{image: "app:1", env: [{name: MODE, value: slow}]}]
  resource: google_cloud_run_v2_service
  arguments: |
    project: $project
    name: subject
    location: us-central1
    ingress: INGRESS_TRAFFIC_ALL
    template:
      containers: [{image: "app:1", env: [{name: MODE, value: slow}]}]
  edits:
  - {name: image, both: ["app:1", "app:2"]}
  - {name: variable, both: [slow, fast]}
  - name: fraction of a CPU
    properties: ["env:", "resources: {cpuIdle: true, limits: {cpu: 500m}}, env:"]
    arguments: ["containers: [{", "max_instance_request_concurrency: 1\n  containers: [{resources: {cpu_idle: true, limits: {cpu: 500m}}, "]
  - {name: ingress, both: [_ALL, _INTERNAL_ONLY]}

- type: gcp-types/run-v1:namespaces.services
  properties: |
    location: us-central1
    apiVersion: serving.knative.dev/v1
    kind: Service
    spec: {template: {spec: {containers: [{image: "app:1", env: [{name: MODE, value: slow}]}]}}}
  resource: google_cloud_run_service
  arguments: |
    project: $project
    name: subject
    location: us-central1
    template: {spec: {containers: [{image: "app:1", env: [{name: MODE, value: slow}]}]}}
  edits:
  - {name: image, both: ["app:1", "app:2"]}
  - {name: variable, both: [slow, fast]}

- type: gcp-types/run-v2:projects.locations.jobs
  properties: |
    location: us-central1
    template: {template: {timeout: 600s, containers: [{image: "app:1"}]}}
  resource: google_cloud_run_v2_job
  arguments: |
    project: $project
    name: subject
    location: us-central1
    template: {template: {timeout: 600s, containers: [{image: "app:1"}]}}
  edits:
  - {name: image, both: ["app:1", "app:2"]}
  - {name: timeout, both: [600s, 900s]}

- type: gcp-types/cloudfunctions-v1:projects.locations.functions
  properties: |
    parent: projects/$project/locations/us-central1
    runtime: python312
    entryPoint: main
    availableMemoryMb: 256
    sourceArchiveUrl: gs://code/one.zip
    eventTrigger: {eventType: google.pubsub.topic.publish, resource: projects/$project/topics/first}
  resource: google_cloudfunctions_function
  arguments: |
    project: $project
    name: subject
    runtime: python312
    entry_point: main
    available_memory_mb: 256
    source_archive_bucket: code
    source_archive_object: one.zip
    event_trigger: {event_type: google.pubsub.topic.publish, resource: projects/$project/topics/first}
  edits:
  - {name: code, both: [one.zip, two.zip]}
  - {name: memory, both: ["256", "512"]}
  - {name: topic, both: [first, second]}

- type: gcp-types/cloudfunctions-v2:projects.locations.functions
  properties: |
    parent: projects/$project/locations/us-central1
    buildConfig: {runtime: python312, entryPoint: main, source: {storageSource: {bucket: code, object: one.zip}}}
    serviceConfig: {availableMemory: 256M}
  resource: google_cloudfunctions2_function
  arguments: |
    project: $project
    name: subject
    location: us-central1
    build_config: {runtime: python312, entry_point: main, source: {storage_source: {bucket: code, object: one.zip}}}
    service_config: {available_memory: 256M}
  edits:
  - {name: code, both: [one.zip, two.zip]}
  - {name: memory, both: [256M, 512M]}

- type: gcp-types/cloudscheduler-v1:projects.locations.jobs
  properties: |
    parent: projects/$project/locations/us-central1
    schedule: 0 3 * * *
    httpTarget: {uri: "https://old.example.com/", oidcToken: {serviceAccountEmail: caller@$project.iam.gserviceaccount.com}}
  resource: google_cloud_scheduler_job
  arguments: |
    project: $project
    name: subject
    schedule: 0 3 * * *
    http_target: {uri: "https://old.example.com/", oidc_token: {service_account_email: caller@$project.iam.gserviceaccount.com}}
  edits:
  - {name: schedule, both: [0 3, 0 5]}
  - {name: address, both: [old., new.]}

- type: gcp-types/eventarc-v1:projects.locations.triggers
  properties: |
    parent: projects/$project/locations/us-central1
    eventFilters: [{attribute: type, value: google.cloud.storage.object.v1.finalized}, {attribute: bucket, value: uploads}]
    destination: {cloudRun: {service: first, region: us-central1}}
  resource: google_eventarc_trigger
  arguments: |
    project: $project
    name: subject
    location: us-central1
    matching_criteria: [{attribute: type, value: google.cloud.storage.object.v1.finalized}, {attribute: bucket, value: uploads}]
    destination: {cloud_run_service: {service: first, region: us-central1}}
  edits:
  - {name: destination, both: [first, second]}
  - name: event type
    both: [finalized, deleted]

- type: gcp-types/secretmanager-v1:projects.secrets
  properties: |
    labels: {team: red}
    replication: {userManaged: {replicas: [{location: us-central1}]}}
  resource: google_secret_manager_secret
  arguments: |
    project: $project
    secret_id: subject
    labels: {team: red}
    replication: {user_managed: {replicas: [{location: us-central1}]}}
  edits:
  - {name: label, both: [red, blue]}
  - {name: replica, both: [us-central1, us-east1]}

- type: gcp-types/artifactregistry-v1:projects.locations.repositories
  properties: |
    parent: projects/$project/locations/us-central1
    format: DOCKER
    description: first
  resource: google_artifact_registry_repository
  arguments: |
    project: $project
    repository_id: subject
    location: us-central1
    format: DOCKER
    description: first
  edits:
  - {name: description, both: [first, second]}
  - {name: format, both: [DOCKER, NPM]}
