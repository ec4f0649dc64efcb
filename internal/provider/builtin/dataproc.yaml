collectionOverrides:
- collection: "*.workflowTemplates|*.autoscalingPolicies"
  options: {nameProperty: id}
