# Mappings of the kind that people wrote for Deployment Manager, on a version that Google has retired.
descriptorUrl: https://run.googleapis.com/$discovery/rest?version=v1alpha1
options:
  inputMappings:
  - {location: HEADER, fieldName: Authorization, value: '$.concat("Bearer ", $.googleOauth2AccessToken())'}
collectionOverrides:
- collection: projects.locations.services
  options:
    virtualProperties: '{type: object, required: [spec], properties: {spec: {type: object}}}'
    inputMappings:
    - location: PATH
      fieldName: parent
      methodMatch: ^create$
      value: $.concat("projects/", $.project, "/locations/us-central1")
    - location: PATH
      fieldName: name
      methodMatch: ^(get|delete|replaceService)$
      value: $.concat("projects/", $.project, "/locations/us-central1/services/", $.resource.name)
    - location: PATH
      fieldName: resource
      methodMatch: ^setIamPolicy$
      value: $.concat("projects/", $.project, "/locations/us-central1/services/", $.resource.name)
    - {location: BODY, fieldName: apiVersion, methodMatch: ^create$, value: '$.concat("serving.knative.dev/v1alpha1")'}
    - {location: BODY, fieldName: kind, methodMatch: ^create$, value: '$.concat("Service")'}
    - {location: BODY, fieldName: metadata.name, methodMatch: ^create$, value: $.resource.name}
    - {location: BODY, fieldName: metadata, methodMatch: ^replaceService$, value: $.resource.self.metadata}
    - {location: BODY, fieldName: spec.template.spec, methodMatch: ^(create|replaceService)$, value: $.resource.properties.spec}
