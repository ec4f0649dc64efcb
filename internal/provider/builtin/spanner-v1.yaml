collectionOverrides:
- collection: projects.instances|projects.instances.databases|projects.instances.backups
  holdsData: true
- collection: projects.instances
  immutable: [config]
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
