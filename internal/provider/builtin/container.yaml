collectionOverrides:
- collection: "*.clusters|*.nodePools"
  timeoutSeconds: 3600
  precondition: {field: ""}
  options: {nameProperty: name}
- collection: "*.clusters"
  holdsData: true
  immutable: [privateClusterConfig.masterIpv4CidrBlock, privateClusterConfig.privateEndpointSubnetwork]
# An update takes one field a call, under a name of its own.
- collection: "*.clusters"
  # Reads keep the version that the cluster began with.
  inputOnly: [initialClusterVersion]
  updates:
  - fields: [initialClusterVersion]
    calls: |
      .new as $wanted | .resource.self
      | if $wanted == null or $wanted == .initialClusterVersion
          or ("\(.currentMasterVersion)." | startswith($wanted + ".") or startswith($wanted + "-")) then []
        else [{method: "update", body: {update: {desiredMasterVersion: $wanted}}}] end
  - fields: ["nodePools[*].autoscaling"]
    calls: |
      (.old | INDEX(.name)) as $old
      | [.new[] | select(.autoscaling != $old[.name].autoscaling)
         | {method: "update", body: {update: {desiredNodePoolId: .name, desiredNodePoolAutoscaling: (.autoscaling // {})}}}]
  - {fields: [autoscaling], method: "update:update.desiredClusterAutoscaling"}
  - {fields: [nodePoolAutoConfig.networkTags, nodePoolAutoConfig.resourceManagerTags], method: "update:update.desiredNodePoolAutoConfig{Field}"}
  - {fields: [nodePoolDefaults.nodeConfigDefaults.loggingConfig], method: "update:update.desiredNodePoolLoggingConfig"}
  - fields: [addonsConfig, locations, ipAllocationPolicy.stackType, nodePoolDefaults.nodeConfigDefaults.gcfsConfig, "*", networkConfig.*]
    method: update:update.desired{Field}
  - {fields: [loggingService, monitoringService], method: "update:update.desired{Field}", together: true}
- collection: projects.locations.clusters
  aliases: [clusters]
  updates:
  - {fields: [legacyAbac.enabled], method: setLegacyAbac}
- collection: projects.zones.clusters
  updates:
  - {fields: [resourceLabels], method: resourceLabels}
  - {fields: [legacyAbac.enabled], method: legacyAbac}
# A pool's autoscaling goes to its own method. Terraform sends it in an update of the cluster.
- collection: "*.nodePools"
  updates:
  - {fields: [version], method: "update:nodeVersion"}
  - {fields: ["*", config.*], method: "update:{field}"}
  - {fields: [config.labels, config.resourceLabels], method: "update:{field}.labels"}
  - {fields: [config.tags, config.taints], method: "update:{field}.{field}"}
- collection: projects.zones.clusters.nodePools
  updates:
  - {fields: [autoscaling], method: autoscaling}
# Node pools come and go as resources of their own, and Google upgrades them.
- collection: "*.clusters"
  bookkeeping: [nodePools, nodeConfig, currentMasterVersion, conditions, maintenancePolicy.resourceVersion]
- collection: "*.nodePools"
  bookkeeping: [version, initialNodeCount, conditions]
- collection: "*.nodePools"
  automatic: .parent.autopilot.enabled == true or .resource.self.autoscaling.autoprovisioned == true
- collection: "*.clusters"
  serverDefaults: {masterAuth: "*"}
- collection: "*"
  keywords: [GKE, k8s]
