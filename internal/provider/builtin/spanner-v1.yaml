collectionOverrides:
- collection: projects.instances|projects.instances.databases|projects.instances.backups
  holdsData: true
- collection: "projects.instances|*.instancePartitions"
  immutable: [config]
- collection: projects.instances
  updates:
  # Autoscaling ends only in a call that also names a size.
  - fields: [autoscalingConfig, processingUnits]
    when: .resource | .self.autoscalingConfig != null and .next.autoscalingConfig == null and .properties.nodeCount == null
    together: true
  - fields: [autoscalingConfig, nodeCount]
    when: .resource | .self.autoscalingConfig != null and .next.autoscalingConfig == null and .properties.nodeCount != null
    together: true
- collection: projects.instanceConfigs
  immutable: [baseConfig, replicas]
  keptWhileUsed: true
- collection: projects.instances.databases
  id: .resource.properties.createStatement // "" | capture("DATABASE\\s+[`\"]?(?<id>[^`\"\\s]+)"; "i").id
  outputOnly: [-versionRetentionPeriod]
  options:
    inputMappings:
    - fieldName: createStatement
      location: BODY
      methodMatch: ^create$
      value: |
        (if .resource.properties.databaseDialect == "POSTGRESQL" then "\"" else "`" end) as $quote
        | .resource.properties.createStatement // "CREATE DATABASE \($quote)\(.identity.id)\($quote)"
  updates:
  # Terraform replaces the database when an earlier statement changes, and its data is lost.
  - fields: [extraStatements]
    when: .resource.applied == null or (.old // []) != (.new // [])[:.old | length]
    refuse: statements that have run cannot be changed or run again. In a deployment, add new ones at the end of the list
  - fields: [extraStatements]
    calls: '[.new[.old | length:] | select(length > 0) | {method: "updateDdl", body: {statements: .}}]'
  - fields: [versionRetentionPeriod]
    when: .new // "1h" | test("^\\w+$") | not
    refuse: it must be a time such as 36h or 7d
  - fields: [versionRetentionPeriod]
    afterCreate: true
    calls: |
      (.new // "1h") as $period | (.identity.id | gsub("[`\"]"; "")) as $id
      | if .resource.self.databaseDialect == "POSTGRESQL" then "ALTER DATABASE \"\($id)\" SET spanner.version_retention_period TO '\($period)'"
        else "ALTER DATABASE `\($id)` SET OPTIONS (version_retention_period = '\($period)')" end
      | [{method: "updateDdl", body: {statements: [.]}}]
  - {fields: [enableDropProtection], afterCreate: true}
- collection: "*.backupSchedules"
  nestedMasks: true
- collection: projects.instanceConfigs
  automatic: .resource.self.configType != "USER_MANAGED"
