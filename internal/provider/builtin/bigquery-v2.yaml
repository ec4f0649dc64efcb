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
      def columns($parent): .fields[]? | "\($parent).\(.name | ascii_downcase)" as $name
        | {$name, $parent, type, mode: (.mode // "NULLABLE" | ascii_upcase)}, columns($name);
      INDEX(.old | columns(""); .name) as $old
      | (.resource.self | .view // .materializedView // .externalDataConfiguration) == null and $old != {}
        and any(.new | columns(""); $old[.name] as $was
          | if $was == null then .mode == "REQUIRED" and (.parent == "" or $old[.parent] != null)
            else .type != $was.type or .mode != $was.mode and [$was.mode, .mode] != ["REQUIRED", "NULLABLE"] end)
    replace: an update can add an optional column or relax a required one, and no more. ALTER TABLE can widen a type
- collection: routines
  immutable: [routineType]
- collection: datasets
  serverDefaults: {maxTimeTravelHours: "168"}
- collection: jobs
  discoverable: false
