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
- collection: users
  identityFields: {host: host}
  immutable: [type]
  inputOnly: [password]
- collection: sslCerts
  serverId: true
  options:
    inputMappings:
    - {fieldName: commonName, location: BODY, methodMatch: ^insert$, value: .resource.properties.commonName // .resource.name}
