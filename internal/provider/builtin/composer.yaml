collectionOverrides:
- collection: "*.environments"
  timeoutSeconds: 7200
  oneMaskPath: true
  maskInside: [config, config.softwareConfig, config.databaseConfig, config.webServerConfig, config.recoveryConfig]
  holdsData: true
- collection: "*.userWorkloadsSecrets"
  holdsData: true
  sensitive: [data]
