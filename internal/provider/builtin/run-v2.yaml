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
