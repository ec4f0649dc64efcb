collectionOverrides:
- collection: "*.secrets"
  holdsData: true
  alternatives: [[ttl, expireTime]]
- collection: "*.secrets|*.versions"
  sensitive: [payload.data]
- collection: projects.locations.secrets*
  regionalHost: secretmanager.{location}.rep.googleapis.com
- collection: "*.secrets.versions"
  secretVersion:
    add: addVersion
    data: payload.data
    newest: latest
    stateField: state
    enabled: {name: ENABLED, method: enable}
    disabled: {name: DISABLED, method: disable}
    destroyed: {name: DESTROYED, method: destroy}
  # With no value, the properties name a version that exists. With one, the server gives the number.
  serverId: true
  id: |
    .identity.id // (.resource | if .properties.payload == null and .properties.generate == null then .properties.name // .name else null end)
  options:
    virtualProperties: |
      properties:
        payload: {type: object, additionalProperties: false, required: [data], properties: {data: {type: string}}}
        generate: {type: object, additionalProperties: false, properties: {length: {}}}
- collection: "*.secrets"
  answersInFull: true
