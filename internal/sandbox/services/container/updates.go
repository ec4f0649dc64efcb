package container

import (
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/generic"
	"github.com/dm-gateway/gateway/internal/sandbox/ident"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
)

// containerMethods lists GKE's ways to change a cluster or a pool. Most have an older name under zones.
func containerMethods() map[string]api.Handler {
	methods := map[string]api.Handler{
		"clusters.update":               generic.Editing(updateCluster),
		"clusters.setMaintenancePolicy": generic.Editing(setMaintenancePolicy),
		"clusters.setNetworkPolicy":     generic.Editing(generic.Copying("networkPolicy", "networkPolicy")),
		"nodePools.update":              generic.Editing(updateNodePool),
		"nodePools.setManagement":       generic.Editing(generic.Copying("management", "management")),
		"nodePools.setSize":             generic.Editing(generic.Copying("nodeCount", "initialNodeCount")),
	}
	ident.Share(methods, generic.Editing(setClusterLabels), "clusters.setResourceLabels", "clusters.resourceLabels")
	ident.Share(methods, generic.Editing(generic.Copying("enabled", "legacyAbac.enabled")), "clusters.setLegacyAbac", "clusters.legacyAbac")
	ident.Share(methods, generic.Editing(generic.Copying("autoscaling", "autoscaling")), "nodePools.setAutoscaling", "nodePools.autoscaling")
	ident.Share(methods, updatingOnly("addonsConfig", "desiredAddonsConfig"), "clusters.setAddons", "clusters.addons")
	ident.Share(methods, updatingOnly("locations", "desiredLocations"), "clusters.setLocations", "clusters.locations")
	ident.Share(methods, updatingOnly("loggingService", "desiredLoggingService"), "clusters.setLogging", "clusters.logging")
	ident.Share(methods, updatingOnly("monitoringService", "desiredMonitoringService"), "clusters.setMonitoring", "clusters.monitoring")
	ident.Share(methods, updatingOnly("masterVersion", "desiredMasterVersion"), "clusters.updateMaster", "clusters.master")
	return methods
}

// updatingOnly serves a method that is short for an update of one field.
func updatingOnly(requestField, updateField string) api.Handler {
	return generic.Editing(func(c *api.Call, cluster obj.Map) error {
		return applyClusterUpdate(c, cluster, obj.With(nil, obj.Map{updateField: c.Body[requestField]}))
	})
}

func updateCluster(c *api.Call, cluster obj.Map) error {
	update := generic.Settable(c, obj.Child(c.Body, "update"), c.RequestSchema().Child("update"))
	// These are optional in GKE's messages, so a false is a change too.
	for name, value := range obj.Child(c.Body, "update") {
		if value == false {
			update[name] = value
		}
	}
	if etag := obj.Text(update, "etag"); etag != "" && etag != cluster["etag"] {
		return apierr.New(apierr.Aborted, "The cluster's etag does not match.")
	}
	delete(update, "etag")
	return applyClusterUpdate(c, cluster, update)
}

func applyClusterUpdate(c *api.Call, cluster, update obj.Map) error {
	if err := checkOneUpdate(update); err != nil {
		return err
	}
	if update["desiredNodeVersion"] != nil || update["desiredImageType"] != nil || update["desiredNodePoolAutoscaling"] != nil {
		return updatePoolOfCluster(c, update)
	}
	if version := obj.Text(update, "desiredMasterVersion"); isOlderVersion(version, obj.Text(cluster, "currentMasterVersion")) {
		return apierr.Invalid("Master cannot be downgraded to %q: specified version is not newer than the current version.", version)
	}
	for name, value := range update {
		path := clusterUpdateTargets()[name]
		if path == "" {
			return apierr.Invalid("The sandbox does not know what update.%s does.", name)
		}
		switch name {
		case "desiredAddonsConfig", "desiredPrivateClusterConfig":
			value = obj.With(obj.Child(cluster, path), obj.Child(value)) // what the request leaves out stays
		case "desiredIntraNodeVisibilityConfig", "desiredL4ilbSubsettingConfig":
			value = obj.At(value, "enabled")
		}
		obj.Assign(cluster, value, strings.Split(path, ".")...)
	}
	if networks := update["desiredMasterAuthorizedNetworksConfig"]; networks != nil && cluster["controlPlaneEndpointsConfig"] != nil {
		obj.Assign(cluster, networks, "controlPlaneEndpointsConfig", "ipEndpointsConfig", "authorizedNetworksConfig")
	}
	return checkTelemetryPair(cluster, update)
}

// checkOneUpdate allows one change a request. Logging and monitoring count as one, as do the parts of a pool's image.
func checkOneUpdate(update obj.Map) error {
	changes := obj.Map{}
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
		return apierr.Invalid("Must specify a field to update.")
	case len(changes) > 1:
		return apierr.Invalid("Exactly one update can be applied to a cluster with each request, not %s.", strings.Join(slices.Sorted(maps.Keys(changes)), " and "))
	}
	return nil
}

func checkTelemetryPair(cluster, update obj.Map) error {
	alone := (update["desiredLoggingService"] == nil) != (update["desiredMonitoringService"] == nil)
	if alone && (cluster["loggingService"] == kubernetesLogging) != (cluster["monitoringService"] == kubernetesMonitoring) {
		return apierr.Invalid("%q and %q can only be set together (was %q and %q).",
			kubernetesLogging, kubernetesMonitoring, cluster["loggingService"], cluster["monitoringService"])
	}
	return nil
}

func updatePoolOfCluster(c *api.Call, update obj.Map) error {
	path := c.Path + "/nodePools/" + obj.Text(update, "desiredNodePoolId")
	if update["desiredNodePoolId"] == nil {
		pools := c.Store.Members(c.Path + "/nodePools")
		if len(pools) != 1 {
			return apierr.Invalid("Node_pool_id must be specified.")
		}
		path += respath.Last(pools[0].Path)
	}
	r, err := c.Find(path)
	if err != nil {
		return err
	}
	pool := obj.Clone(r.Body)
	moveFields(pool, update, map[string]string{"desiredNodeVersion": "version", "desiredImageType": "config.imageType", "desiredNodePoolAutoscaling": "autoscaling"})
	c.At(path).Save(r, pool)
	return nil
}

// moveFields puts those fields of a request that it has at their paths in a body, and returns how many there were.
func moveFields(body, request obj.Map, targets map[string]string) (moved int) {
	for name, path := range targets {
		if request[name] != nil {
			obj.Assign(body, request[name], strings.Split(path, ".")...)
			moved++
		}
	}
	return moved
}

func setClusterLabels(c *api.Call, cluster obj.Map) error {
	if obj.Text(c.Body, "labelFingerprint") != cluster["labelFingerprint"] {
		return apierr.New(apierr.Precondition, "Labels could not be set due to fingerprint mismatch.")
	}
	obj.Assign(cluster, c.Body["resourceLabels"], "resourceLabels")
	return nil
}

func setMaintenancePolicy(c *api.Call, cluster obj.Map) error {
	if version := obj.Text(c.Body, "maintenancePolicy", "resourceVersion"); version != "" && version != obj.At(cluster, "maintenancePolicy", "resourceVersion") {
		return apierr.New(apierr.Precondition, "The maintenance policy was changed meanwhile: its resourceVersion is not the current one.")
	}
	obj.Assign(cluster, c.Body["maintenancePolicy"], "maintenancePolicy")
	return nil
}

func updateNodePool(c *api.Call, pool obj.Map) error {
	request := generic.Settable(c, c.Body, c.RequestSchema())
	targets := map[string]string{
		"nodeVersion": "version", "locations": "locations", "upgradeSettings": "upgradeSettings", "nodeNetworkConfig": "networkConfig",
		"queuedProvisioning": "queuedProvisioning", "nodeDrainConfig": "nodeDrainConfig", "maintenancePolicy": "maintenancePolicy",
	}
	for name := range request {
		if c.ResourceSchema().Child("config").Has(name) {
			targets[name] = "config." + name
		}
	}
	moved := moveFields(pool, request, targets)
	// These come in a wrapper, so that an empty one can clear them.
	for name, inner := range map[string]string{"labels": "labels", "resourceLabels": "labels", "tags": "tags", "taints": "taints"} {
		if request[name] != nil {
			obj.Assign(pool, obj.At(request, name, inner), "config", name)
		}
	}
	if size := request["diskSizeGb"]; size != nil {
		obj.Assign(pool, obj.Number(obj.Int(size)), "config", "diskSizeGb")
	}
	master := obj.Text(c.Lookup(respath.Owner(c.Path)).Body, "currentMasterVersion")
	switch version := obj.Text(request, "nodeVersion"); {
	case moved == 0:
		return apierr.Invalid("At least one of the node pool's updatable fields must be specified.")
	case isOlderVersion(master, version):
		return apierr.Invalid("Node version %q must not have a greater minor version than master version %q.", version, master)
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
