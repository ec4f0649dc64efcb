collectionOverrides:
- collection: "*.workflowTemplates|*.autoscalingPolicies"
  options: {nameProperty: id}
- collection: "*.clusters"
  nestedMasks: true
  holdsData: true
- collection: "*.batches"
  discoverable: false
- collection: projects.regions.*
  locationsFrom: gcp-types/compute-v1:regions
