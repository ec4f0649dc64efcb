collectionOverrides:
- collection: "*.environments"
  timeoutSeconds: 7200
  updates:
  - fields: [config.*, config.softwareConfig.*, config.databaseConfig.*, config.webServerConfig.*, config.recoveryConfig.*, "*"]
    alone: true
  holdsData: true
- collection: "*.userWorkloadsSecrets"
  holdsData: true
  sensitive: [data]
- collection: "*.environments"
  keywords: [Airflow]
