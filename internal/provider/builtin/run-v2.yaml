collectionOverrides:
- collection: "*.services|*.jobs|*.workerPools|*.instances"
  restate: [launchStage]
  readiness:
    fields: [reconciling, terminalCondition]
    state: |
      .resource.self
      | if .reconciling then "PENDING"
        elif .terminalCondition.state == "CONDITION_FAILED" then "FAILED"
        elif .terminalCondition.state == "CONDITION_PENDING" or .terminalCondition.state == "CONDITION_RECONCILING" then "PENDING"
        else "READY" end
    reason: .resource.self.terminalCondition | .message // .reason
- collection: "*.services|*.workerPools"
  nestedMasks: true
  dropOnChange: {template.revision: template}
  options:
    inputMappings:
    # A template that has not changed makes no revision, so a failed one would never be tried again.
    - fieldName: forceNewRevision
      location: QUERY
      methodMatch: ^patch$
      value: .resource | select(.self.terminalCondition.state == "CONDITION_FAILED" and .properties.template.revision == null) | true
- collection: "*.services"
  listKeys: {traffic: tag}
  updates:
  # Tags that others gave to revisions stay, and their shares make way for the config's.
  - fields: [traffic]
    when: .resource.applied != null
    send: |
      (.resource.properties.traffic // []) as $declared
      | [$declared[].tag, .resource.applied.traffic[]?.tag] as $ours
      | [.old[]? | select(.tag and (.tag | IN($ours[]) | not))] as $theirs
      | if $theirs == [] or ([$theirs[].tag] - [.new[]?.tag] == [] and ([.new[].percent] | add) == 100) then .new
        else (if $declared == [] then [{type: "TRAFFIC_TARGET_ALLOCATION_TYPE_LATEST", percent: 100}] else $declared end) + ($theirs | map(del(.percent))) end
  - fields: [template]
    when: |
      .resource.next | (.latestCreatedRevision // "" | split("/") | last) as $latest
      | [.traffic[]? | select(.percent > 0)] | length > 0 and all(.revision != null and .revision != $latest)
    warn: the new revision gets no traffic, because all of it is pinned to older ones
  - fields: [template]
    when: .resource | .properties.template.revision as $name | $name != null and $name != "" and $name == .self.template.revision
    refuse: a changed template makes a new revision, which cannot have the last one's name. Change template.revision too, or leave it out
- collection: "*.executions"
  readiness:
    fields: [conditions]
    state: |
      first(.resource.self.conditions[]? | select(.type == "Completed").state) // ""
      | if . == "CONDITION_SUCCEEDED" then "READY" elif . == "CONDITION_FAILED" then "FAILED" else "PENDING" end
    reason: first(.resource.self.conditions[]? | select(.type == "Completed").message)
- collection: projects.locations.services.revisions
  aliases: [revisions]
- collection: "*.services|*.jobs|*.workerPools|*.instances"
  bookkeeping: [client, clientVersion]
- collection: "*.services|*.jobs|*.workerPools"
  bookkeeping: [template.client, template.clientVersion, 'template.labels["client.knative.dev/*"]',
    'annotations["client.knative.dev/*"]', 'template.annotations["client.knative.dev/*"]']
- collection: "*.services|*.jobs|*.workerPools"
  automatic: .resource.self.labels["goog-managed-by"] != null
  serverDefaults: {launchStage: GA, ingress: INGRESS_TRAFFIC_ALL, scaling.maxInstanceCount: 100,
    traffic: [{type: TRAFFIC_TARGET_ALLOCATION_TYPE_LATEST, percent: 100}],
    template.timeout: 300s, template.maxInstanceRequestConcurrency: 80, template.scaling.maxInstanceCount: 100,
    template.serviceAccount: "*-compute@developer.gserviceaccount.com", "template.containers[*].ports": [{name: http1, containerPort: 8080}],
    "template.containers[*].resources": {limits: {cpu: 1000m, memory: 512Mi}, cpuIdle: true},
    "template.containers[*].startupProbe": {timeoutSeconds: 240, periodSeconds: 240, failureThreshold: 1, tcpSocket: {port: "*"}}}
- collection: "*.jobs"
  serverDefaults: {template.taskCount: 1, template.template.maxRetries: 3, template.template.timeout: 600s,
    template.template.executionEnvironment: EXECUTION_ENVIRONMENT_GEN2, template.template.serviceAccount: "*-compute@developer.gserviceaccount.com",
    "template.template.containers[*].resources": {limits: {cpu: 1000m, memory: 512Mi}}}
