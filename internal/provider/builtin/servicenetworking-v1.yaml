collectionOverrides:
# A connection has no name of its own. A network has one to each service, and the list finds it by that network.
- collection: services.connections
  methodMap: {delete: deleteConnection}
  # The link's project is no part of the id, since it may be written as an id or a number.
  identityFields: {project: project}
  id: .resource.properties.network // empty | if contains("$(") then . else split("/") | last end
  findBy: [network]
  unordered: [reservedPeeringRanges]
  options:
    inputMappings:
    - {fieldName: parent, location: PATH, methodMatch: ^create$, value: '.resource.properties.parent // "services/servicenetworking.googleapis.com"'}
    - {fieldName: network, location: BODY, methodMatch: ^create$, value: '.resource.properties.network // empty | sub("^https://.*?/projects/"; "projects/")'}
    - {fieldName: network, location: QUERY, methodMatch: ^list$, value: '.resource.properties.network // empty | sub("^https://.*?/projects/"; "projects/")'}
    - {fieldName: name, location: PATH, methodMatch: ^patch$, value: '"services/\(.identity.services)/connections/-"'}
    # Without it, a range cannot be taken away.
    - {fieldName: force, location: QUERY, methodMatch: ^patch$, value: "true"}
    - fieldName: name
      location: PATH
      methodMatch: ^deleteConnection$
      value: '.identity.services | "services/\(.)/connections/\(gsub("\\."; "-"))"'
    - fieldName: consumerNetwork
      location: BODY
      methodMatch: ^deleteConnection$
      value: .resource.properties.network // empty | sub("^https://.*?/projects/"; "projects/")
- collection: services.connections
  listedBy: {type: "gcp-types/compute-v1:networks", property: network}
