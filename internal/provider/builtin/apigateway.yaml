collectionOverrides:
- collection: "*.configs"
  keptWhileUsed: true
  immutable:
  - openapiDocuments[*].document.contents
  - grpcServices[*].fileDescriptorSet.contents
  - grpcServices[*].source[*].contents
  - managedServiceConfigs[*].contents
