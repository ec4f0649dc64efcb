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
  options:
    inputMappings:
    # A column's type is spelt as BigQuery answers with it.
    - fieldName: schema
      location: BODY
      methodMatch: ^insert$
      value: |
        {INT64: "INTEGER", FLOAT64: "FLOAT", BOOL: "BOOLEAN", STRUCT: "RECORD", DECIMAL: "NUMERIC", BIGDECIMAL: "BIGNUMERIC"} as $legacy
        | .resource.properties.schema | walk(if (.type? | strings) // false then .type |= ($legacy[ascii_upcase] // .) end)
  updates:
  # Terraform drops the column, or replaces the table. Either loses data, so here it is left to a statement of the user's.
  - fields: [schema]
    when: |
      def columns: .fields[]? | (.name | ascii_downcase) as $name | $name, "\($name).\(columns)";
      (.resource.self | .view // .materializedView // .externalDataConfiguration) == null and [.old | columns] - [.new | columns] != []
    refuse: an update cannot drop or rename a column. Do that with ALTER TABLE first, and then apply again
  - fields: [schema]
    when: |
      def types: .fields[]? | (.name | ascii_downcase) as $name | {$name, type}, (types | .name |= "\($name).\(.)");
      INDEX(.old | types; .name) as $old
      | (.resource.self | .view // .materializedView // .externalDataConfiguration) == null
        and any(.new | types; .type != ($old[.name].type // .type))
    replace: an update cannot change a column's type. ALTER TABLE can widen one
- collection: routines
  immutable: [routineType]
