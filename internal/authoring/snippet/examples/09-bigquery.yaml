resources:
- name: example-dataset
  type: gcp-types/bigquery-v2:datasets
  properties:
    datasetReference:
      datasetId: example
    location: US
---
resources:
- name: example-dataset
  type: gcp-types/bigquery-v2:datasets
  properties:
    datasetReference:
      datasetId: example
    location: US
- name: example-table
  type: gcp-types/bigquery-v2:tables
  properties:
    datasetId: $(ref.example-dataset.datasetReference.datasetId)
    tableReference:
      tableId: events
    schema:
      fields:
      - {name: id, type: STRING, mode: REQUIRED}
      - {name: created, type: TIMESTAMP, mode: NULLABLE}
