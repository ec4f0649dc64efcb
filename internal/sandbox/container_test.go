package sandbox_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/dm-gateway/gateway/internal/sandbox"
)

const (
	clusters = "container.googleapis.com/v1/projects/demo/locations/us-central1-a/clusters"
	cluster  = clusters + "/main"
)

func withCluster(t *testing.T, options sandbox.Options) cloud {
	c := newCloud(t, options)
	c.ok("POST", clusters, `{"cluster": {"name": "main", "initialNodeCount": 1, "initialClusterVersion": "1.33.1", "addonsConfig": {"dnsCacheConfig": {"enabled": true}}}}`)
	return c
}

func TestClusterTakesOneUpdateAtATime(t *testing.T) {
	update := func(fields string) string { return `{"update": {` + fields + `}}` }
	c := withCluster(t, sandbox.Options{})
	c.refuses("PUT", cluster, update(""), 400, "Must specify")
	c.refuses("PUT", cluster, update(`"desiredLocations": ["a"], "desiredMasterVersion": "1.34"`), 400, "Exactly one")
	c.refuses("PUT", cluster, update(`"desiredMasterVersion": "1.32.9"`), 400, "downgraded")
	c.refuses("POST", cluster+":setLogging", `{"loggingService": "none"}`, 400, "together")
	c.ok("PUT", cluster, update(`"desiredLoggingService": "none", "desiredMonitoringService": "none"`))
	c.ok("PUT", cluster, update(`"desiredMasterVersion": "1.34.1"`))
	c.ok("PUT", cluster, update(`"desiredEnableCiliumClusterwideNetworkPolicy": true`))
	c.ok("PUT", cluster, update(`"desiredIntraNodeVisibilityConfig": {"enabled": true}`))
	c.ok("POST", cluster+":setAddons", `{"addonsConfig": {"httpLoadBalancing": {"disabled": true}}}`)
	c.get(cluster).has("loggingService", "none", "currentMasterVersion", "1.34.1", "initialClusterVersion", "1.33.1",
		"networkConfig enableCiliumClusterwideNetworkPolicy", "true", "networkConfig enableIntraNodeVisibility", "true",
		"addonsConfig dnsCacheConfig enabled", "true", "addonsConfig httpLoadBalancing disabled", "true")

	labels := fmt.Sprintf(`{"resourceLabels": {"a": "b"}, "labelFingerprint": %q}`, c.get(cluster).at("labelFingerprint"))
	c.ok("POST", cluster+":setResourceLabels", labels)
	c.refuses("POST", cluster+":setResourceLabels", labels, 400, "fingerprint")
	c.refuses("POST", cluster+":setMaintenancePolicy", `{"maintenancePolicy": {"resourceVersion": "old"}}`, 400, "resourceVersion")

	c = withCluster(t, sandbox.Options{Rollout: time.Hour})
	c.refuses("POST", cluster+"/nodePools", `{"nodePool": {"name": "more"}}`, 400, "incompatible operation")
}

func TestNodePools(t *testing.T) {
	const pool = cluster + "/nodePools/default-pool"
	c := withCluster(t, sandbox.Options{})
	c.refuses("POST", clusters, `{"cluster": {"name": "both", "initialNodeCount": 1, "nodePools": [{"name": "a"}]}}`, 400, "both")
	c.refuses("PUT", pool, `{}`, 400, "At least one")
	c.refuses("PUT", pool, `{"nodeVersion": "1.34.1"}`, 400, "master version")
	c.ok("PUT", pool, `{"labels": {"labels": {"team": "red"}}, "tags": {"tags": ["web"]}, "machineType": "e2-small", "diskSizeGb": "50"}`)
	c.ok("PUT", pool, `{"tags": {}}`)
	c.ok("PUT", cluster, `{"update": {"desiredNodePoolAutoscaling": {"enabled": true, "maxNodeCount": 3}}}`)
	c.get(cluster).has("nodePools 0 config labels team", "red", "nodePools 0 config tags", "", "nodePools 0 config machineType", "e2-small",
		"nodePools 0 config diskSizeGb", "50", "nodePools 0 autoscaling maxNodeCount", "3")
	c.ok("POST", cluster+"/nodePools", `{"nodePool": {"name": "more"}}`)
	c.refuses("PUT", cluster, `{"update": {"desiredImageType": "UBUNTU_CONTAINERD"}}`, 400, "Node_pool_id")
}
