collectionOverrides:
- collection: datasets|tables|routines|models
  precondition: {field: etag, header: If-Match}
- collection: datasets|tables|models
  holdsData: true
- collection: datasets
  immutable: [location, externalDatasetReference, linkedDatasetSource]
  unordered: [access]
  listKeys: {access: "*"}
  options:
    inputMappings:
    # An entry is known by its content, so a role is spelt as BigQuery answers with it.
    - fieldName: access
      location: BODY
      methodMatch: ^insert$
      value: |
        {"roles/bigquery.dataOwner": "OWNER", "roles/bigquery.dataEditor": "WRITER", "roles/bigquery.dataViewer": "READER"} as $basic
        | try (.resource.properties.access | map(if .role then .role |= ($basic[.] // .) else . end)) catch null
- collection: tables
  policyVersion: 1
  immutable: [timePartitioning.field, rangePartitioning.field, materializedView.query, biglakeConfiguration]
- collection: routines
  immutable: [routineType]
