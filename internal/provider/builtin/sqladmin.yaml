collectionOverrides:
- collection: "*"
  timeoutSeconds: 3600
  outputOnly: [kind, selfLink, etag]
  precondition: {field: ""}
- collection: instances|databases|backupRuns
  holdsData: true
- collection: instances
  precondition: {field: settings.settingsVersion}
  immutable: [region, masterInstanceName, diskEncryptionConfiguration, settings.collation]
  inputOnly: [rootPassword]
  outputOnly: [state, connectionName, ipAddresses, serverCaCert, serviceAccountEmailAddress, createTime]
  listKeys: {settings.ipConfiguration.authorizedNetworks: value}
  updates:
  # A stopped instance takes no other change.
  - {fields: [settings.activationPolicy], when: .new == "ALWAYS", alone: true}
  - {fields: [databaseVersion, maintenanceVersion], method: patch}
  - fields: [settings.edition, settings.tier, settings.dataCacheConfig]
    when: .resource.self.settings.edition != .resource.next.settings.edition
    together: true
  # To shrink a disk restarts the instance, which must not follow from a disk having grown by itself.
  - fields: [settings.dataDiskSizeGb]
    when: try ((.new | tonumber) < (.old | tonumber) and .resource.next.settings.storageAutoResize != false) catch false
    refuse: the disk is larger than that. Raise the size or, to shrink the disk with a restart, set storageAutoResize to false
  - fields: [settings.dataDiskSizeGb]
    when: try ((.new | tonumber) < (.old | tonumber)) catch false
    calls: '[{method: "sql.projects.instances.performDiskShrink", body: {targetSizeGb: .new}}]'
  # requireSsl and sslMode must agree, so the one that is not declared follows the other.
  - fields: [settings.ipConfiguration]
    when: .new.sslMode != null
    send: |
      (if .resource.self.databaseVersion // "" | startswith("SQLSERVER") then "ENCRYPTED_ONLY"
       else "TRUSTED_CLIENT_CERTIFICATE_REQUIRED" end) as $strict
      | (.resource.properties.settings.ipConfiguration // {}) as $declared | .old as $old | .new
      | (.requireSsl // false) as $required
      | if (.sslMode == $strict) == $required then .
        elif .sslMode != $old.sslMode and $declared.requireSsl == null then .requireSsl = (.sslMode == $strict)
        elif $required != ($old.requireSsl // false) and $declared.sslMode == null
        then .sslMode = if $required then $strict else "ALLOW_UNENCRYPTED_AND_ENCRYPTED" end
        else . end
  # The instance takes this only at its creation, for the engine's own administrator.
  - fields: [rootPassword]
    calls: |
      (.resource.self.databaseVersion // "MYSQL" | split("_")[0]) as $engine
      | {MYSQL: {name: "root", host: "%"}, POSTGRES: {name: "postgres"}, SQLSERVER: {name: "sqlserver"}}[$engine] as $user
      | [.new // empty | {method: "sql.users.update", parameters: $user, body: ($user + {password: .})}]
- collection: users
  identityFields: {host: host}
  immutable: [type]
  inputOnly: [password]
- collection: sslCerts
  serverId: true
  options:
    inputMappings:
    - {fieldName: commonName, location: BODY, methodMatch: ^insert$, value: .resource.properties.commonName // .resource.name}
- collection: instances
  # These follow Google's maintenance and the instance's replicas.
  bookkeeping: [maintenanceVersion, scheduledMaintenance, currentDiskSize, gceZone, secondaryGceZone, replicaNames, suspensionReason]
- collection: instances
  referable: [connectionName]
  serverDefaults: {backendType: SECOND_GEN, instanceType: CLOUD_SQL_INSTANCE, settings.activationPolicy: ALWAYS, settings.availabilityType: ZONAL,
    settings.connectorEnforcement: NOT_REQUIRED, settings.dataDiskSizeGb: "10", settings.dataDiskType: PD_SSD, settings.pricingPlan: PER_USE,
    settings.deletionProtectionEnabled: false, settings.replicationType: SYNCHRONOUS, settings.storageAutoResize: true,
    settings.storageAutoResizeLimit: "0", settings.ipConfiguration.requireSsl: false, settings.ipConfiguration.sslMode: ALLOW_UNENCRYPTED_AND_ENCRYPTED,
    settings.backupConfiguration.transactionLogRetentionDays: 7, settings.backupConfiguration.backupRetentionSettings: {retainedBackups: 7, retentionUnit: COUNT}}
- collection: databases
  automatic: .resource.self.name | IN("postgres", "mysql", "sys", "information_schema", "performance_schema", "master", "model", "msdb", "tempdb")
- collection: users
  automatic: .resource.self.name | IN("postgres", "root", "sqlserver") or test("^(mysql\\.|cloudsql)")
- collection: instances
  keywords: [PostgreSQL, MySQL, SQL Server]
