- type: storage.v1.bucket
  properties: |
    name: $project
    location: US
    storageClass: STANDARD
    labels: {team: red}
    lifecycle: {rule: [{action: {type: Delete}, condition: {age: 30}}]}
  resource: google_storage_bucket
  arguments: |
    project: $project
    name: $project
    location: US
    storage_class: STANDARD
    labels: {team: red}
    lifecycle_rule: [{action: {type: Delete}, condition: {age: 30}}]
  edits:
  - {name: label, both: [red, blue]}
  - {name: storage class, both: [STANDARD, NEARLINE]}
  - {name: lifecycle, both: [": 30", ": 90"]}
  - {name: location, both: [": US", ": EU"]}

- type: gcp-types/sqladmin-v1beta4:instances
  properties: |
    region: us-central1
    databaseVersion: POSTGRES_15
    rootPassword: first-example
    settings:
      tier: db-custom-1-3840
      edition: ENTERPRISE
      dataDiskSizeGb: 20
      databaseFlags: [{name: max_connections, value: "100"}]
  resource: google_sql_database_instance
  arguments: |
    project: $project
    name: subject
    region: us-central1
    deletion_protection: false
    database_version: POSTGRES_15
    root_password: first-example
    settings:
      tier: db-custom-1-3840
      edition: ENTERPRISE
      disk_size: 20
      database_flags: [{name: max_connections, value: "100"}]
  edits:
  - {name: tier, both: [1-3840, 2-7680]}
  - {name: flag, both: ['"100"', '"200"']}
  - {name: version, both: [POSTGRES_15, POSTGRES_16]}
  - name: version and tier
    both: [POSTGRES_15, POSTGRES_16]
    properties: [1-3840, 2-7680]
    arguments: [1-3840, 2-7680]
  - name: root password
    both: [first, second]
    differs:
      tofu: in place instances.update users.update
      gateway: in place users.update
      why: OpenTofu's update of the instance changes nothing.
  - {name: region, both: [us-central1, us-east1]}

- type: gcp-types/sqladmin-v1beta4:databases
  needs: &instance
  - 'POST sqladmin.googleapis.com/v1/projects/$project/instances {"name": "main", "settings": {"tier": "db-f1-micro"}}'
  properties: |
    instance: main
    name: shop
    charset: utf8mb4
    collation: utf8mb4_general_ci
  resource: google_sql_database
  arguments: |
    project: $project
    instance: main
    name: shop
    charset: utf8mb4
    collation: utf8mb4_general_ci
  edits:
  - {name: collation, both: [general_ci, bin]}
  - {name: name, both: [shop, store]}

- type: gcp-types/sqladmin-v1beta4:users
  needs: *instance
  properties: |
    instance: main
    name: shop
    host: 10.0.0.1
    password: first-example
  resource: google_sql_user
  arguments: |
    project: $project
    instance: main
    name: shop
    host: 10.0.0.1
    password: first-example
  edits:
  - {name: password, both: [first, second]}
  - {name: host, both: [10.0.0.1, 10.0.0.2]}

- type: bigquery.v2.dataset
  properties: |
    datasetReference: {datasetId: shop}
    location: US
    description: first
    defaultTableExpirationMs: 3600000
  resource: google_bigquery_dataset
  arguments: |
    project: $project
    dataset_id: shop
    location: US
    description: first
    default_table_expiration_ms: 3600000
  edits:
  - {name: description, both: [first, second]}
  - {name: expiry, both: ["3600000", "7200000"]}
  - {name: location, both: [": US", ": EU"]}

- type: bigquery.v2.table
  needs:
  - 'POST bigquery.googleapis.com/bigquery/v2/projects/$project/datasets {"datasetReference": {"datasetId": "shop"}}'
  properties: |
    datasetId: shop
    tableReference: {tableId: orders}
    timePartitioning: {type: DAY, field: placed}
    schema: {fields: [{"name": "placed", "type": "DATE"}, {"name": "paid", "type": "DATE"}, {"name": "note", "type": "STRING"}]}
  resource: google_bigquery_table
  arguments: |
    project: $project
    dataset_id: shop
    table_id: orders
    deletion_protection: false
    time_partitioning: {type: DAY, field: placed}
    schema: '[{"name": "placed", "type": "DATE"}, {"name": "paid", "type": "DATE"}, {"name": "note", "type": "STRING"}]'
  edits:
  - {name: another column, both: ['"STRING"}', '"STRING"}, {"name": "town", "type": "STRING"}']}
  - name: type of a column
    both: [STRING, INTEGER]
  - {name: partition column, both: ["field: placed", "field: paid"]}

- type: gcp-types/spanner-v1:projects.instances
  properties: |
    config: projects/$project/instanceConfigs/regional-us-central1
    displayName: First
    nodeCount: 1
  resource: google_spanner_instance
  arguments: |
    project: $project
    name: subject
    config: projects/$project/instanceConfigs/regional-us-central1
    display_name: First
    num_nodes: 1
  edits:
  - {name: nodes, both: [": 1", ": 2"]}
  - {name: display name, both: [First, Second]}

- type: gcp-types/spanner-v1:projects.instances.databases
  needs:
  - 'POST spanner.googleapis.com/v1/projects/$project/instances {"instanceId": "main", "instance": {"nodeCount": 1}}'
  properties: |
    parent: projects/$project/instances/main
    extraStatements: [CREATE TABLE a (id INT64) PRIMARY KEY (id)]
  resource: google_spanner_database
  arguments: |
    project: $project
    instance: main
    name: subject
    deletion_protection: false
    ddl: [CREATE TABLE a (id INT64) PRIMARY KEY (id)]
  edits:
  - {name: another statement, both: ["(id)]", "(id), CREATE TABLE b (id INT64) PRIMARY KEY (id)]"]}
  - name: other statement
    both: [TABLE a, TABLE b]
    differs:
      tofu: replace databases.create databases.dropDatabase databases.updateDdl
      gateway: refuse
      why: An edit of a statement that has run should not cost the database. The user adds a statement instead.
  - {name: drop protection, properties: ["", "enableDropProtection: true"], arguments: ["", "enable_drop_protection: true"]}

- type: gcp-types/redis-v1:projects.locations.instances
  properties: |
    parent: projects/$project/locations/us-central1
    tier: BASIC
    memorySizeGb: 1
    redisVersion: REDIS_6_X
  resource: google_redis_instance
  arguments: |
    project: $project
    name: subject
    tier: BASIC
    memory_size_gb: 1
    redis_version: REDIS_6_X
  edits:
  - {name: memory, both: [": 1", ": 2"]}
  - {name: version, both: [REDIS_6_X, REDIS_7_0]}
  - {name: tier, both: [BASIC, STANDARD_HA]}

- type: gcp-types/pubsub-v1:projects.topics
  properties: |
    topic: subject
    labels: {team: red}
    messageRetentionDuration: 3600s
  resource: google_pubsub_topic
  arguments: |
    project: $project
    name: subject
    labels: {team: red}
    message_retention_duration: 3600s
  edits:
  - {name: label, both: [red, blue]}
  - {name: retention, both: [3600s, 7200s]}

- type: gcp-types/pubsub-v1:projects.subscriptions
  needs:
  - PUT pubsub.googleapis.com/v1/projects/$project/topics/events {}
  properties: |
    subscription: subject
    topic: projects/$project/topics/events
    filter: attributes:first
    ackDeadlineSeconds: 20
    pushConfig: {pushEndpoint: https://old.example.com/}
  resource: google_pubsub_subscription
  arguments: |
    project: $project
    name: subject
    topic: projects/$project/topics/events
    filter: attributes:first
    ack_deadline_seconds: 20
    push_config: {push_endpoint: https://old.example.com/}
  edits:
  - {name: deadline, both: [": 20", ": 60"]}
  - {name: endpoint, both: [old., new.]}
  - {name: filter, both: [first, second]}
