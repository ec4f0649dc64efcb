collectionOverrides:
# Reads show Google's own copy of the source, whose generation does not fit the declared object.
- collection: "*.functions"
  inputOnly: [buildConfig.source.storageSource]
  dropOnChange: {buildConfig.source.storageSource.generation: buildConfig}
  derivedDefaults: {availableCpu: [availableMemory]}
