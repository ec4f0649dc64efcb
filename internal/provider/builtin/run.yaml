projectSegment: namespaces
collectionOverrides:
- collection: "*"
  timeoutSeconds: 1200
- collection: "*.services|*.jobs|*.workerPools|*.workerpools|*.instances"
  secondKeys: {containers: image}
  # The container that takes requests gets a port, and a probe of that port. Less than one CPU takes one request at a time.
  derivedDefaults: {ports: [ports], startupProbe: [ports], maxInstanceRequestConcurrency: [cpu], containerConcurrency: [cpu]}
  alternatives:
  - [httpGet, tcpSocket, grpc]
  - [value, valueSource, valueFrom]
  - [secret, cloudSqlInstance, emptyDir, nfs, gcs, csi]
  - [connector, networkInterfaces]
  - [latestRevision, revisionName]
  - [type, revision]
