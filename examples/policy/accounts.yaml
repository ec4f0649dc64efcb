# Workloads run as an account of their own. The default accounts' addresses do not end in .iam.gserviceaccount.com.
rules:
- name: no-default-service-account
  match: run-v2:projects.locations.services
  require: resource.template.?serviceAccount.orValue("").endsWith(".iam.gserviceaccount.com")
  message: &message Run it as a service account of its own.

- name: no-default-service-account
  match: run-v2:projects.locations.jobs
  require: resource.template.template.?serviceAccount.orValue("").endsWith(".iam.gserviceaccount.com")
  message: *message

- name: no-default-service-account
  match: compute-v1:instances
  require: resource.?serviceAccounts.orValue([]).all(a, a.email.endsWith(".iam.gserviceaccount.com"))
  message: *message

# A rule on jobs denies their other methods, unless one of its name allows them. A run cannot change the account.
- {name: no-default-service-account, match: "run-v2:run.projects.locations.jobs.run", require: "true"}
