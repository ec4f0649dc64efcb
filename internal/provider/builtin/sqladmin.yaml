collectionOverrides:
- collection: "*"
  timeoutSeconds: 3600
  outputOnly: [kind, selfLink, etag]
  precondition: {field: ""}
- collection: instances|databases
  holdsData: true
- collection: instances
  precondition: {field: settings.settingsVersion}
  immutable: [region, masterInstanceName, diskEncryptionConfiguration]
  inputOnly: [rootPassword]
  outputOnly: [state, connectionName, ipAddresses, serverCaCert, serviceAccountEmailAddress, createTime]
  listKeys: {settings.ipConfiguration.authorizedNetworks: value}
- collection: users
  identityFields: {host: host}
  inputOnly: [password]
- collection: sslCerts
  serverId: true
  options:
    inputMappings:
    - {fieldName: commonName, location: BODY, methodMatch: ^insert$, value: .resource.properties.commonName // .resource.name}
