package sandbox

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"
)

const (
	defaultKubernetesVersion = "1.33.5-gke.1000"
	kubernetesLogging        = "logging.googleapis.com/kubernetes"
	kubernetesMonitoring     = "monitoring.googleapis.com/kubernetes"
)

func containerBehaviour() *behaviour {
	return &behaviour{
		admit: admitCluster,
		view:  viewCluster,
		kinds: map[string]*kind{
			"clusters":  {id: nameField, complete: completeCluster, created: createFirstPools},
			"nodePools": {id: nameField, complete: completeNodePool},
		},
		methods: containerMethods(),
	}
}

func clusterPath(path string) string {
	return "projects/" + segmentAfter(path, "projects") + "/locations/" + segmentAfter(path, "locations") + "/clusters/" + segmentAfter(path, "clusters")
}

// admitCluster serves a zone's clusters under locations too, and makes a cluster's writes wait for its operation.
func admitCluster(c *call) error {
	c.path = strings.Replace(c.path, c.project()+"/zones/", c.project()+"/locations/", 1)
	if r := c.store.resource(clusterPath(c.path)); r != nil && c.route.writes && r.BusyUntil.After(c.now) {
		return failure(codePrecondition, "Cluster is running incompatible operation. Please wait and try again once it is done.")
	}
	return nil
}

func completeCluster(c *call, body, old object) error {
	if old == nil && body["nodePools"] != nil && body["initialNodeCount"] != nil {
		return invalid("It's invalid to specify both cluster.initial_node_count and a node pool. Please only provide a node pool.")
	}
	delete(body, "nodePools") // they are resources of their own, which a read adds
	network := cmp.Or(text(body, "network"), "default")
	version := cmp.Or(text(body, "initialClusterVersion"), defaultKubernetesVersion)
	fill(body, object{
		"endpoint": address("35.184", c.path), "location": c.location(), "zone": c.location(), "network": network,
		"initialClusterVersion": version, "currentMasterVersion": version, "currentNodeVersion": version,
		"loggingService": kubernetesLogging, "monitoringService": kubernetesMonitoring, "legacyAbac": object{},
		"networkConfig": object{"network": "projects/" + c.project() + "/global/networks/" + lastSegment(network)},
		"masterAuth":    object{"clusterCaCertificate": base64.StdEncoding.EncodeToString([]byte(placeholderCertificate))},
	})
	body["labelFingerprint"] = letters(digest(child(body, "resourceLabels")), 8)
	assign(body, letters(digest(at(body, "maintenancePolicy", "window")), 8), "maintenancePolicy", "resourceVersion")
	// The authorised networks have an older and a newer place. An update keeps both in step.
	if networks := child(body, "controlPlaneEndpointsConfig", "ipEndpointsConfig", "authorizedNetworksConfig"); networks != nil {
		body["masterAuthorizedNetworksConfig"] = networks
	}
	return keepShortName(c, body, old)
}

// createFirstPools makes the pools that a new cluster lists, or else the one that its older fields describe.
func createFirstPools(c *call, cluster object) {
	pools := children(c.sentResource(), "nodePools")
	if pools == nil && cluster["initialNodeCount"] != nil {
		pools = []object{with(object{"name": "default-pool", "initialNodeCount": cluster["initialNodeCount"]}, object{"config": cluster["nodeConfig"]})}
	}
	for _, sent := range pools {
		path := c.path + "/nodePools/" + oneSegment(text(sent, "name"))
		pool := with(c.settable(sent, c.resourceSchema().Child("nodePools").Items()), object{"selfLink": c.url(path), "status": "RUNNING"})
		fill(pool, nodePoolDefaults(cluster))
		c.store.put(path, &record{Body: pool, Implied: true})
	}
}

func completeNodePool(c *call, body, old object) error {
	fill(body, nodePoolDefaults(c.lookup(ownerPath(c.path)).Body))
	return keepShortName(c, body, old)
}

func nodePoolDefaults(cluster object) object {
	return object{
		"version": cluster["currentMasterVersion"], "management": object{},
		"config": object{"machineType": "e2-medium", "diskSizeGb": number(100), "imageType": "COS_CONTAINERD", "serviceAccount": "default"},
	}
}

func viewCluster(c *call, body object) object {
	if body["currentMasterVersion"] == nil {
		return body
	}
	path := "projects/" + c.project() + "/locations/" + text(body, "location") + "/clusters/" + text(body, "name")
	var pools []any
	for _, pool := range c.store.bodies(path + "/nodePools") {
		pools = append(pools, pool)
	}
	return with(body, object{"nodePools": nilIfNone(pools)})
}

// isOlderVersion compares the minor releases of two versions such as 1.33.5-gke.1000. An alias is never older.
func isOlderVersion(version, than string) bool {
	minor := func(v string) int { return integer(slices.Concat(strings.Split(v, "."), []string{""})[1]) }
	return minor(version) > 0 && minor(version) < minor(than)
}
