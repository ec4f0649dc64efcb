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
- collection: "*.executions"
  readiness:
    fields: [conditions]
    state: |
      first(.resource.self.conditions[]? | select(.type == "Completed").state) // ""
      | if . == "CONDITION_SUCCEEDED" then "READY" elif . == "CONDITION_FAILED" then "FAILED" else "PENDING" end
    reason: first(.resource.self.conditions[]? | select(.type == "Completed").message)
- collection: projects.locations.services.revisions
  aliases: [revisions]
