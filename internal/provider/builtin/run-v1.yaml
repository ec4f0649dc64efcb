collectionOverrides:
- collection: "*"
  regionalHost: "{location}-run.googleapis.com"
- collection: "*.services|*.jobs|*.workerpools|*.instances|*.domainmappings|*.revisions|*.configurations|*.routes|*.executions|*.tasks"
  identityFields: {metadata.namespace: project}
  outputOnly: [status, metadata.uid, metadata.selfLink, metadata.generation, metadata.creationTimestamp]
  readiness:
    fields: [metadata, status]
    # A domain mapping rests at CertificatePending until its owner has set the DNS records that it lists.
    state: |
      .resource.self
      | (first(.status.conditions[]? | select(.type == "Ready" or .type == "Completed")) // {}) as $ready
      | if (.status.observedGeneration // 0) < (.metadata.generation // 0) then "PENDING"
        elif $ready.status == "True" or $ready.reason == "CertificatePending" then "READY"
        elif $ready.status == "False" then "FAILED"
        else "PENDING" end
    reason: first(.resource.self.status.conditions[]? | select(.type == "Ready" or .type == "Completed") | .message // .reason)
- collection: "*.services|*.jobs|*.workerpools|*.instances"
  restate: ['metadata.annotations["run.googleapis.com/launch-stage"]']
- collection: "*.services|*.workerpools"
  dropOnChange: {spec.template.metadata.name: spec.template}
- collection: "*.services"
  listKeys: {spec.traffic: tag}
  updates:
  # Tags that others gave to revisions stay, and their shares make way for the config's.
  - fields: [spec.traffic]
    when: .resource.applied != null
    send: |
      (.resource.properties.spec.traffic // []) as $declared
      | [$declared[].tag, .resource.applied.spec.traffic[]?.tag] as $ours
      | [.old[]? | select(.tag and (.tag | IN($ours[]) | not))] as $theirs
      | if $theirs == [] or ([$theirs[].tag] - [.new[]?.tag] == [] and ([.new[].percent] | add) == 100) then .new
        else (if $declared == [] then [{latestRevision: true, percent: 100}] else $declared end) + ($theirs | map(del(.percent))) end
  - fields: [spec.template]
    when: |
      .resource.next | .status.latestCreatedRevisionName as $latest
      | [.spec.traffic[]? | select(.percent > 0)] | length > 0 and all(.revisionName != null and .revisionName != $latest)
    warn: the new revision gets no traffic, because all of it is pinned to older ones
  - fields: [spec.template]
    when: .resource | .properties.spec.template.metadata.name as $name | $name != null and $name != "" and $name == .self.spec.template.metadata.name
    refuse: a changed template makes a new revision, which cannot have the last one's name. Change spec.template.metadata.name too, or leave it out
- collection: "*.services"
  options:
    inputMappings:
    - {fieldName: apiVersion, location: BODY, methodMatch: ^create$, value: '.resource.properties.apiVersion // "serving.knative.dev/v1"'}
    - {fieldName: kind, location: BODY, methodMatch: ^create$, value: '.resource.properties.kind // "Service"'}
- collection: "*.jobs"
  options:
    inputMappings:
    - {fieldName: apiVersion, location: BODY, methodMatch: ^create$, value: '.resource.properties.apiVersion // "run.googleapis.com/v1"'}
    - {fieldName: kind, location: BODY, methodMatch: ^create$, value: '.resource.properties.kind // "Job"'}
- collection: "*.workerpools"
  options:
    inputMappings:
    - {fieldName: apiVersion, location: BODY, methodMatch: ^create$, value: '.resource.properties.apiVersion // "run.googleapis.com/v1"'}
    - {fieldName: kind, location: BODY, methodMatch: ^create$, value: '.resource.properties.kind // "WorkerPool"'}
- collection: "*.instances"
  options:
    inputMappings:
    - {fieldName: apiVersion, location: BODY, methodMatch: ^create$, value: '.resource.properties.apiVersion // "run.googleapis.com/v1"'}
    - {fieldName: kind, location: BODY, methodMatch: ^create$, value: '.resource.properties.kind // "Instance"'}
- collection: "*.domainmappings"
  options:
    inputMappings:
    - {fieldName: apiVersion, location: BODY, methodMatch: ^create$, value: '.resource.properties.apiVersion // "domains.cloudrun.com/v1"'}
    - {fieldName: kind, location: BODY, methodMatch: ^create$, value: '.resource.properties.kind // "DomainMapping"'}
# Short names choose the family that gcloud writes through.
- {collection: namespaces.services, aliases: [services]}
- {collection: namespaces.jobs, aliases: [jobs]}
- {collection: namespaces.workerpools, aliases: [workerpools]}
- {collection: namespaces.instances, aliases: [instances]}
- {collection: namespaces.domainmappings, aliases: [domainmappings]}
- {collection: namespaces.revisions, aliases: [revisions]}
- {collection: namespaces.configurations, aliases: [configurations]}
- {collection: namespaces.routes, aliases: [routes]}
- collection: "*.services|*.jobs|*.workerpools|*.instances"
  bookkeeping:
  - metadata.annotations["run.googleapis.com/client-*"]
  - spec.template.metadata.annotations["run.googleapis.com/client-*"]
  - metadata.annotations["client.knative.dev/*"]
  - spec.template.metadata.annotations["client.knative.dev/*"]
  - metadata.labels["client.knative.dev/*"]
  - spec.template.metadata.labels["client.knative.dev/*"]
  - metadata.annotations["serving.knative.dev/*"]
  - metadata.annotations["run.googleapis.com/creator"]
  - metadata.annotations["run.googleapis.com/lastModifier"]
  - metadata.annotations["run.googleapis.com/operation-id"]
  - metadata.annotations["run.googleapis.com/ingress-status"]
  - metadata.annotations["run.googleapis.com/urls"]
  - metadata.labels["cloud.googleapis.com/location"]
  - metadata.labels["run.googleapis.com/lastUpdatedTime"]
  - metadata.labels["run.googleapis.com/satisfiesPz*"]
  - spec.template.metadata.labels["run.googleapis.com/startupProbeType"]
