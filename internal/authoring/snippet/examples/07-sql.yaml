resources:
- name: example-sql
  type: gcp-types/sqladmin-v1:instances
  properties:
    region: us-central1
    databaseVersion: POSTGRES_16
    settings:
      edition: ENTERPRISE
      tier: db-custom-1-3840
      backupConfiguration:
        enabled: true
      ipConfiguration:  # with no authorizedNetworks, only Cloud SQL's connectors get in
        ipv4Enabled: true
        sslMode: ENCRYPTED_ONLY
---
resources:
- name: example-sql
  type: gcp-types/sqladmin-v1:instances
  properties:
    region: us-central1
    databaseVersion: POSTGRES_16
    settings:
      edition: ENTERPRISE
      tier: db-custom-1-3840
      backupConfiguration:
        enabled: true
      ipConfiguration:  # with no authorizedNetworks, only Cloud SQL's connectors get in
        ipv4Enabled: true
        sslMode: ENCRYPTED_ONLY
- name: example-database
  type: gcp-types/sqladmin-v1:databases
  properties:
    name: example
    instance: $(ref.example-sql.name)
---
resources:
- name: example-sql
  type: gcp-types/sqladmin-v1:instances
  properties:
    region: us-central1
    databaseVersion: POSTGRES_16
    settings:
      edition: ENTERPRISE
      tier: db-custom-1-3840
      backupConfiguration:
        enabled: true
      ipConfiguration:  # with no authorizedNetworks, only Cloud SQL's connectors get in
        ipv4Enabled: true
        sslMode: ENCRYPTED_ONLY
- name: example-password
  type: gcp-types/secretmanager-v1:projects.secrets
  properties:
    replication:
      automatic: {}
- name: example-password-value
  type: gcp-types/secretmanager-v1:projects.secrets.versions
  properties:
    parent: $(ref.example-password.name)
    generate:
      length: 32
- name: example-user
  type: gcp-types/sqladmin-v1:users
  properties:
    name: example
    instance: $(ref.example-sql.name)
    password: $(ref.example-password-value.value)
