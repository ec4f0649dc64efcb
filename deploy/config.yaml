# The gateway's own hosting. Edit the properties, then follow docs/operations.md.
imports:
- path: hosting.py

resources:
- name: gateway
  type: hosting.py
  properties:
    image: us-central1-docker.pkg.dev/my-host-project/images/gateway:1
    region: us-central1
    # What the gateway's own account may do, by project.
    roles:
      my-project: [roles/browser, roles/run.admin, roles/iam.serviceAccountAdmin, roles/iam.serviceAccountUser]
    # Who may call it: the content of an access file.
    access:
      grants:
      - role: editor
        projects: [my-project]
        permission: deploymentmanager.deployments.update

outputs:
- name: url
  value: $(ref.gateway.url)
- name: account
  value: $(ref.gateway.account)
