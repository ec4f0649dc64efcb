successor: v1
collectionOverrides:
- collection: "*.services"
  options:
    inputMappings:
    - {fieldName: apiVersion, location: BODY, methodMatch: ^(create|replaceService)$, value: '"serving.knative.dev/v1"'}
- collection: "*.jobs"
  options:
    inputMappings:
    - {fieldName: apiVersion, location: BODY, methodMatch: ^(create|replaceJob)$, value: '"run.googleapis.com/v1"'}
- collection: "*.domainmappings"
  options:
    inputMappings:
    - {fieldName: apiVersion, location: BODY, methodMatch: ^create$, value: '"domains.cloudrun.com/v1"'}
