# The gateway's own hosting. Edit the properties, then follow docs/operate/hosting.md.
imports:
- path: hosting.py

resources:
- name: gateway
  type: hosting.py
  properties:
    image: us-central1-docker.pkg.dev/my-host-project/images/gateway:1
    region: us-central1
    # What the gateway may do in each project, through an account that is made there.
    roles:
      my-project: [roles/run.admin, roles/iam.serviceAccountAdmin, roles/iam.serviceAccountUser]
    # Who may call it: the content of an access file.
    access:
      grants:
      - role: editor
        projects: [my-project]
        permission: iam.serviceAccounts.actAs

outputs:
- name: url
  value: $(ref.gateway.url)
- name: account
  value: $(ref.gateway.account)
