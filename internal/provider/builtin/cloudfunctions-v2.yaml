collectionOverrides:
# Reads show Google's own copy of the source, whose generation does not fit the declared object.
- collection: "*.functions"
  inputOnly: [buildConfig.source.storageSource]
  dropOnChange: {buildConfig.source.storageSource.generation: buildConfig}
  derivedDefaults: {availableCpu: [availableMemory]}
  readiness:
    fields: [state, stateMessages]
    state: if .resource.self.state == "FAILED" then "FAILED" elif .resource.self.state == "DEPLOYING" then "PENDING" else "READY" end
    reason: first(.resource.self.stateMessages[]?.message)
  bookkeeping: [labels.deployment-tool]
- collection: projects.locations.functions
  automatic: .resource.self.environment == "GEN_1"
