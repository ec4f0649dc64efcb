package sandbox

import (
	"maps"
	"slices"
	"strings"
)

// containerMethods lists GKE's ways to change a cluster or a pool. Most have an older name under zones.
func containerMethods() map[string]handler {
	methods := map[string]handler{
		"clusters.update":               editing(updateCluster),
		"clusters.setMaintenancePolicy": editing(setMaintenancePolicy),
		"clusters.setNetworkPolicy":     editing(copying("networkPolicy", "networkPolicy")),
		"nodePools.update":              editing(updateNodePool),
		"nodePools.setManagement":       editing(copying("management", "management")),
		"nodePools.setSize":             editing(copying("nodeCount", "initialNodeCount")),
	}
	share(methods, editing(setClusterLabels), "clusters.setResourceLabels", "clusters.resourceLabels")
	share(methods, editing(copying("enabled", "legacyAbac.enabled")), "clusters.setLegacyAbac", "clusters.legacyAbac")
	share(methods, editing(copying("autoscaling", "autoscaling")), "nodePools.setAutoscaling", "nodePools.autoscaling")
	share(methods, updatingOnly("addonsConfig", "desiredAddonsConfig"), "clusters.setAddons", "clusters.addons")
	share(methods, updatingOnly("locations", "desiredLocations"), "clusters.setLocations", "clusters.locations")
	share(methods, updatingOnly("loggingService", "desiredLoggingService"), "clusters.setLogging", "clusters.logging")
	share(methods, updatingOnly("monitoringService", "desiredMonitoringService"), "clusters.setMonitoring", "clusters.monitoring")
	share(methods, updatingOnly("masterVersion", "desiredMasterVersion"), "clusters.updateMaster", "clusters.master")
	return methods
}

// updatingOnly serves a method that is short for an update of one field.
func updatingOnly(requestField, updateField string) handler {
	return editing(func(c *call, cluster object) error {
		return applyClusterUpdate(c, cluster, with(nil, object{updateField: c.body[requestField]}))
	})
}

func updateCluster(c *call, cluster object) error {
	update := c.settable(child(c.body, "update"), c.requestSchema().Child("update"))
	// These are optional in GKE's messages, so a false is a change too.
	for name, value := range child(c.body, "update") {
		if value == false {
			update[name] = value
		}
	}
	if etag := text(update, "etag"); etag != "" && etag != cluster["etag"] {
		return failure(codeAborted, "The cluster's etag does not match.")
	}
	delete(update, "etag")
	return applyClusterUpdate(c, cluster, update)
}

func applyClusterUpdate(c *call, cluster, update object) error {
	if err := checkOneUpdate(update); err != nil {
		return err
	}
	if update["desiredNodeVersion"] != nil || update["desiredImageType"] != nil || update["desiredNodePoolAutoscaling"] != nil {
		return updatePoolOfCluster(c, update)
	}
	if version := text(update, "desiredMasterVersion"); isOlderVersion(version, text(cluster, "currentMasterVersion")) {
		return invalid("Master cannot be downgraded to %q: specified version is not newer than the current version.", version)
	}
	for name, value := range update {
		path := clusterUpdateTargets()[name]
		if path == "" {
			return invalid("The sandbox does not know what update.%s does.", name)
		}
		switch name {
		case "desiredAddonsConfig", "desiredPrivateClusterConfig":
			value = with(child(cluster, path), child(value)) // what the request leaves out stays
		case "desiredIntraNodeVisibilityConfig", "desiredL4ilbSubsettingConfig":
			value = at(value, "enabled")
		}
		assign(cluster, value, strings.Split(path, ".")...)
	}
	if networks := update["desiredMasterAuthorizedNetworksConfig"]; networks != nil && cluster["controlPlaneEndpointsConfig"] != nil {
		assign(cluster, networks, "controlPlaneEndpointsConfig", "ipEndpointsConfig", "authorizedNetworksConfig")
	}
	return checkTelemetryPair(cluster, update)
}

// checkOneUpdate allows one change a request. Logging and monitoring count as one, as do the parts of a pool's image.
func checkOneUpdate(update object) error {
	changes := object{}
	for name := range update {
		switch name {
		case "desiredNodePoolId":
		case "desiredLoggingService", "desiredMonitoringService":
			changes["logging_service"] = true
		case "desiredLoggingConfig", "desiredMonitoringConfig":
			changes["logging_config"] = true
		case "desiredNodeVersion", "desiredImageType", "desiredImage", "desiredImageProject":
			changes["node image"] = true
		default:
			changes[name] = true
		}
	}
	switch {
	case len(changes) == 0:
		return invalid("Must specify a field to update.")
	case len(changes) > 1:
		return invalid("Exactly one update can be applied to a cluster with each request, not %s.", strings.Join(slices.Sorted(maps.Keys(changes)), " and "))
	}
	return nil
}

func checkTelemetryPair(cluster, update object) error {
	alone := (update["desiredLoggingService"] == nil) != (update["desiredMonitoringService"] == nil)
	if alone && (cluster["loggingService"] == kubernetesLogging) != (cluster["monitoringService"] == kubernetesMonitoring) {
		return invalid("%q and %q can only be set together (was %q and %q).",
			kubernetesLogging, kubernetesMonitoring, cluster["loggingService"], cluster["monitoringService"])
	}
	return nil
}

func updatePoolOfCluster(c *call, update object) error {
	path := c.path + "/nodePools/" + text(update, "desiredNodePoolId")
	if update["desiredNodePoolId"] == nil {
		pools := c.store.members(c.path + "/nodePools")
		if len(pools) != 1 {
			return invalid("Node_pool_id must be specified.")
		}
		path += lastSegment(pools[0].path)
	}
	r, err := c.find(path)
	if err != nil {
		return err
	}
	pool := clone(r.Body)
	moveFields(pool, update, map[string]string{"desiredNodeVersion": "version", "desiredImageType": "config.imageType", "desiredNodePoolAutoscaling": "autoscaling"})
	c.at(path).save(r, pool)
	return nil
}

// moveFields puts those fields of a request that it has at their paths in a body, and returns how many there were.
func moveFields(body, request object, targets map[string]string) (moved int) {
	for name, path := range targets {
		if request[name] != nil {
			assign(body, request[name], strings.Split(path, ".")...)
			moved++
		}
	}
	return moved
}

func setClusterLabels(c *call, cluster object) error {
	if text(c.body, "labelFingerprint") != cluster["labelFingerprint"] {
		return failure(codePrecondition, "Labels could not be set due to fingerprint mismatch.")
	}
	assign(cluster, c.body["resourceLabels"], "resourceLabels")
	return nil
}

func setMaintenancePolicy(c *call, cluster object) error {
	if version := text(c.body, "maintenancePolicy", "resourceVersion"); version != "" && version != at(cluster, "maintenancePolicy", "resourceVersion") {
		return failure(codePrecondition, "The maintenance policy was changed meanwhile: its resourceVersion is not the current one.")
	}
	assign(cluster, c.body["maintenancePolicy"], "maintenancePolicy")
	return nil
}

func updateNodePool(c *call, pool object) error {
	request := c.settable(c.body, c.requestSchema())
	targets := map[string]string{
		"nodeVersion": "version", "locations": "locations", "upgradeSettings": "upgradeSettings", "nodeNetworkConfig": "networkConfig",
		"queuedProvisioning": "queuedProvisioning", "nodeDrainConfig": "nodeDrainConfig", "maintenancePolicy": "maintenancePolicy",
	}
	for name := range request {
		if c.resourceSchema().Child("config").Has(name) {
			targets[name] = "config." + name
		}
	}
	moved := moveFields(pool, request, targets)
	// These come in a wrapper, so that an empty one can clear them.
	for name, inner := range map[string]string{"labels": "labels", "resourceLabels": "labels", "tags": "tags", "taints": "taints"} {
		if request[name] != nil {
			assign(pool, at(request, name, inner), "config", name)
		}
	}
	if size := request["diskSizeGb"]; size != nil {
		assign(pool, number(integer(size)), "config", "diskSizeGb")
	}
	master := text(c.lookup(ownerPath(c.path)).Body, "currentMasterVersion")
	switch version := text(request, "nodeVersion"); {
	case moved == 0:
		return invalid("At least one of the node pool's updatable fields must be specified.")
	case isOlderVersion(master, version):
		return invalid("Node version %q must not have a greater minor version than master version %q.", version, master)
	case version == "-":
		pool["version"] = master
	}
	return nil
}

// clusterUpdateTargets says where in a cluster each field of ClusterUpdate lands.
func clusterUpdateTargets() map[string]string {
	return map[string]string{
		"desiredMasterVersion": "currentMasterVersion",
		"desiredLocations":     "locations",
		"desiredFleet":         "fleet",

		"desiredAddonsConfig":           "addonsConfig",
		"desiredClusterAutoscaling":     "autoscaling",
		"desiredCostManagementConfig":   "costManagementConfig",
		"desiredEnterpriseConfig":       "enterpriseConfig",
		"desiredK8sBetaApis":            "enableK8sBetaApis",
		"desiredNodeCreationConfig":     "nodeCreationConfig",
		"desiredPodAutoscaling":         "podAutoscaling",
		"desiredReleaseChannel":         "releaseChannel",
		"desiredRollbackSafeUpgrade":    "rollbackSafeUpgrade",
		"desiredVerticalPodAutoscaling": "verticalPodAutoscaling",
		"enableK8sBetaApis":             "enableK8sBetaApis",
		"gkeAutoUpgradeConfig":          "gkeAutoUpgradeConfig",

		"desiredLoggingConfig":              "loggingConfig",
		"desiredLoggingService":             "loggingService",
		"desiredManagedOpentelemetryConfig": "managedOpentelemetryConfig",
		"desiredMonitoringConfig":           "monitoringConfig",
		"desiredMonitoringService":          "monitoringService",
		"desiredNotificationConfig":         "notificationConfig",
		"desiredResourceUsageExportConfig":  "resourceUsageExportConfig",

		"desiredAnonymousAuthenticationConfig": "anonymousAuthenticationConfig",
		"desiredAuthenticatorGroupsConfig":     "authenticatorGroupsConfig",
		"desiredBinaryAuthorization":           "binaryAuthorization",
		"desiredCompliancePostureConfig":       "compliancePostureConfig",
		"desiredDatabaseEncryption":            "databaseEncryption",
		"desiredIdentityServiceConfig":         "identityServiceConfig",
		"desiredMeshCertificates":              "meshCertificates",
		"desiredRbacBindingConfig":             "rbacBindingConfig",
		"desiredSecretManagerConfig":           "secretManagerConfig",
		"desiredSecretSyncConfig":              "secretSyncConfig",
		"desiredSecurityPostureConfig":         "securityPostureConfig",
		"desiredShieldedNodes":                 "shieldedNodes",
		"desiredUserManagedKeysConfig":         "userManagedKeysConfig",
		"desiredWorkloadIdentityConfig":        "workloadIdentityConfig",

		"desiredControlPlaneEgress":             "controlPlaneEgress",
		"desiredControlPlaneEndpointsConfig":    "controlPlaneEndpointsConfig",
		"desiredEnablePrivateEndpoint":          "privateClusterConfig.enablePrivateEndpoint",
		"desiredMasterAuthorizedNetworksConfig": "masterAuthorizedNetworksConfig",
		"desiredPrivateClusterConfig":           "privateClusterConfig",

		"desiredAutoIpamConfig":                       "ipAllocationPolicy.autoIpamConfig",
		"desiredNetworkTierConfig":                    "ipAllocationPolicy.networkTierConfig",
		"desiredStackType":                            "ipAllocationPolicy.stackType",
		"desiredDatapathProvider":                     "networkConfig.datapathProvider",
		"desiredDefaultEnablePrivateNodes":            "networkConfig.defaultEnablePrivateNodes",
		"desiredDefaultSnatStatus":                    "networkConfig.defaultSnatStatus",
		"desiredDisableL4LbFirewallReconciliation":    "networkConfig.disableL4LbFirewallReconciliation",
		"desiredDnsConfig":                            "networkConfig.dnsConfig",
		"desiredEnableCiliumClusterwideNetworkPolicy": "networkConfig.enableCiliumClusterwideNetworkPolicy",
		"desiredEnableFqdnNetworkPolicy":              "networkConfig.enableFqdnNetworkPolicy",
		"desiredEnableMultiNetworking":                "networkConfig.enableMultiNetworking",
		"desiredGatewayApiConfig":                     "networkConfig.gatewayApiConfig",
		"desiredInTransitEncryptionConfig":            "networkConfig.inTransitEncryptionConfig",
		"desiredIntraNodeVisibilityConfig":            "networkConfig.enableIntraNodeVisibility",
		"desiredL4ilbSubsettingConfig":                "networkConfig.enableL4ilbSubsetting",
		"desiredNetworkPerformanceConfig":             "networkConfig.networkPerformanceConfig",
		"desiredPrivateIpv6GoogleAccess":              "networkConfig.privateIpv6GoogleAccess",
		"desiredServiceExternalIpsConfig":             "networkConfig.serviceExternalIpsConfig",

		"desiredAutopilotWorkloadPolicyConfig":         "autopilot.workloadPolicyConfig",
		"desiredContainerdConfig":                      "nodePoolDefaults.nodeConfigDefaults.containerdConfig",
		"desiredGcfsConfig":                            "nodePoolDefaults.nodeConfigDefaults.gcfsConfig",
		"desiredNodeKubeletConfig":                     "nodePoolDefaults.nodeConfigDefaults.nodeKubeletConfig",
		"desiredNodePoolLoggingConfig":                 "nodePoolDefaults.nodeConfigDefaults.loggingConfig",
		"desiredNodePoolAutoConfigKubeletConfig":       "nodePoolAutoConfig.nodeKubeletConfig",
		"desiredNodePoolAutoConfigLinuxNodeConfig":     "nodePoolAutoConfig.linuxNodeConfig",
		"desiredNodePoolAutoConfigNetworkTags":         "nodePoolAutoConfig.networkTags",
		"desiredNodePoolAutoConfigResourceManagerTags": "nodePoolAutoConfig.resourceManagerTags",
	}
}
