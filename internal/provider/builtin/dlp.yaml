collectionOverrides:
- collection: "*.deidentifyTemplates|*.content"
  sensitive:
  - deidentifyConfig.infoTypeTransformations.transformations[*].primitiveTransformation.*.cryptoKey.unwrapped.key
  - deidentifyConfig.recordTransformations.fieldTransformations[*].primitiveTransformation.*.cryptoKey.unwrapped.key
  - deidentifyConfig.recordTransformations.fieldTransformations[*].infoTypeTransformations.transformations[*].primitiveTransformation.*.cryptoKey.unwrapped.key
