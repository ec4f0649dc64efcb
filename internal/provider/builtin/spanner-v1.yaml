collectionOverrides:
- collection: projects.instances|projects.instances.databases|projects.instances.backups
  holdsData: true
- collection: "projects.instances|*.instancePartitions"
  immutable: [config]
- collection: projects.instanceConfigs
  immutable: [baseConfig, replicas]
  keptWhileUsed: true
- collection: projects.instances.databases
  id: .resource.properties.createStatement // "" | capture("DATABASE\\s+`?(?<id>[^`\\s]+)"; "i").id
  options:
    inputMappings:
    - fieldName: createStatement
      location: BODY
      methodMatch: ^create$
      value: .resource.properties.createStatement // "CREATE DATABASE `\(.identity.id)`"
- collection: "*.backupSchedules"
  nestedMasks: true
