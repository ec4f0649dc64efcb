resources:
- name: example-workflow-runner
  type: gcp-types/iam-v1:projects.serviceAccounts
  properties:
    accountId: example-workflow-runner
- name: example-workflow
  type: gcp-types/workflows-v1:projects.locations.workflows
  properties:
    location: us-central1
    serviceAccount: $(ref.example-workflow-runner.name)
    sourceContents: |
      main:
        steps:
        - greet:
            return: Hello
