collectionOverrides:
- collection: projects|folders
  readiness:
    fields: [lifecycleState, state]
    state: if (.resource.self | .lifecycleState // .state // "" | startswith("DELETE_")) then "GONE" else "READY" end
- collection: projects
  holdsData: true
  outputOnly: [projectNumber, lifecycleState, createTime]
- collection: folders
  updates:
  - {fields: [parent], method: "move:destinationParent"}
- collection: folders|tagKeys|tagValues|liens
  serverId: true
- collection: tagBindings
  regionalHost: "{location}-cloudresourcemanager.googleapis.com"
  location: |
    .resource.properties.parent // ""
    | if startswith("//cloudresourcemanager.googleapis.com/") or contains("/global/") then "global"
      else capture("/(locations|regions|zones)/(?<location>[^/]+)").location end
  # The name holds the value's number, which only the server knows when the value is given by its name.
  serverId: true
  id: |
    .resource.properties
    | (.tagValue // empty) as $value
    | .parent // empty
    | if contains("$(ref.") then . else "\(@uri)/\($value)" end
  slashInId: true
  findBy: [tagValue]
  inputOnly: [tagValueNamespacedName]
- collection: tagKeys|tagValues
  keptWhileUsed: true
# Whoever makes one gets a role in it. Enabling an API gives one to that API's own account.
- collection: projects|folders
  initialGrants: true
  bookkeeping:
  - accessControl["roles/*erviceAgent"]["serviceAccount:service-*.gserviceaccount.com"]
  - accessControl["roles/*erviceAgent"]["serviceAccount:*@cloudservices.gserviceaccount.com"]
  - accessControl["roles/editor"]["serviceAccount:*@cloudservices.gserviceaccount.com"]
# Whoever owns the project must not lose it with a deployment.
- collection: projects
  serverDefaults: {'accessControl["roles/owner"]': "*",
    'accessControl["roles/editor"]["serviceAccount:*-compute@developer.gserviceaccount.com"]': "*",
    'accessControl["roles/editor"]["serviceAccount:*@appspot.gserviceaccount.com"]': "*",
    'accessControl["roles/cloudbuild.builds.builder"]["serviceAccount:*@cloudbuild.gserviceaccount.com"]': "*"}
