collectionOverrides:
- collection: virtual.enableService
  base: services
  kind: switch
  methodMap: {create: enable, delete: disable, list: none}
  readiness:
    fields: [state]
    state: if .resource.self.state == "ENABLED" then "READY" else "GONE" end
  options:
    inputMappings:
    - fieldName: name
      location: PATH
      value: |
        (.resource.properties.consumerId // .identity.parentId | sub("^project(_number)?:|^projects/"; "")) as $project
        | .resource.properties.serviceName // .identity.id // empty
        | "projects/\($project)/services/\(if contains(".") then . else . + ".googleapis.com" end)"
- collection: virtual.enableService
  keywords: [enable API]
