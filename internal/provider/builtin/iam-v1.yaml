collectionOverrides:
- collection: projects.serviceAccounts
  # An account is made by its id and addressed by its e-mail. A project "example.com:p" gives p.example.com.
  id: |
    .identity
    | if .id == null or (.id | test("@|^[0-9]+$")) then .id
      else "\(.id)@\(.project // "" | split(":") | reverse | join(".")).iam.gserviceaccount.com" end
  settleSeconds: 90
  precondition: {field: ""}
  outputOnly: [etag, -disabled]
  updates:
  - fields: [disabled]
    afterCreate: true
    calls: '[{method: (if .new then "disable" else "enable" end)}]'
  sensitive: [signedJwt]
  options:
    inputMappings:
    - {fieldName: accountId, location: BODY, methodMatch: ^create$, value: '.identity.id // "" | split("@")[0]'}
- collection: projects.serviceAccounts.keys
  aliases: [keys]
  settleSeconds: 60
  inputOnly: [privateKeyType]
- collection: projects.roles|organizations.roles
  unordered: [includedPermissions]
  outputOnly: [deleted]
  readiness:
    fields: [deleted]
    state: if .resource.self.deleted then "GONE" else "READY" end
- collection: "*.workloadIdentityPools|*.workforcePools|*Pools.providers"
  readiness:
    fields: [state]
    state: if .resource.self.state == "DELETED" then "GONE" else "READY" end
- collection: "*.workforcePools"
  immutable: [accessRestrictions.allowedServices]
- collection: projects.serviceAccounts
  answersInFull: true
  automatic: .resource.self.email | endswith(".iam.gserviceaccount.com") | not
  serverDefaults: {disabled: false}
- collection: projects.serviceAccounts.keys
  automatic: .resource.self.keyType == "SYSTEM_MANAGED"
  serverDefaults: {keyAlgorithm: KEY_ALG_RSA_2048, keyOrigin: GOOGLE_PROVIDED, keyType: "*", publicKeyData: "*", validAfterTime: "*", validBeforeTime: "*"}
- collection: "*.workloadIdentityPools"
  automatic: .identity.id | endswith(".id.goog")
- collection: projects.locations.*
  locationsFrom: global
- collection: "*.roles"
  keywords: [custom role]
