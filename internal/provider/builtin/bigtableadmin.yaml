collectionOverrides:
- collection: "*.instances|*.tables|*.backups|*.materializedViews"
  holdsData: true
- collection: projects.instances
  updates:
  - fields: [clusters.*.serveNodes]
    calls: |
      .identity as $instance | .old as $old
      | [.new | to_entries[] | select(.value.serveNodes != $old[.key].serveNodes)
         | {method: "bigtableadmin.projects.instances.clusters.partialUpdateCluster", body: {serveNodes: .value.serveNodes},
            parameters: {name: "projects/\($instance.project)/instances/\($instance.id)/clusters/\(.key)", updateMask: "serveNodes"}}]
# An instance is made with its clusters and a profile, and cannot lose the last of them.
- collection: "*.clusters"
  discoverable: false
- collection: "*.appProfiles"
  automatic: .identity.id == "default"
