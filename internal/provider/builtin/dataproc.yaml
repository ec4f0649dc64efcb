collectionOverrides:
- collection: "*.workflowTemplates|*.autoscalingPolicies"
  options: {nameProperty: id}
- collection: "*.clusters"
  nestedMasks: true
  holdsData: true
