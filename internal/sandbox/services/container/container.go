// Package container emulates Kubernetes clusters and their node pools.
package container

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fake"
	"github.com/dm-gateway/gateway/internal/sandbox/generic"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

const (
	defaultKubernetesVersion = "1.33.5-gke.1000"
	kubernetesLogging        = "logging.googleapis.com/kubernetes"
	kubernetesMonitoring     = "monitoring.googleapis.com/kubernetes"
)

// Behaviour is that of Kubernetes Engine.
func Behaviour() *api.Behaviour {
	return &api.Behaviour{
		Admit: admitCluster,
		View:  viewCluster,
		Kinds: map[string]*api.Kind{
			"clusters":  {ID: generic.NameField, Complete: completeCluster, Created: createFirstPools},
			"nodePools": {ID: generic.NameField, Complete: completeNodePool},
		},
		Methods: containerMethods(),
	}
}

func clusterPath(path string) string {
	return "projects/" + respath.After(path, "projects") + "/locations/" + respath.After(path, "locations") + "/clusters/" + respath.After(path, "clusters")
}

// admitCluster serves a zone's clusters under locations too, and makes a cluster's writes wait for its operation.
func admitCluster(c *api.Call) error {
	c.Path = strings.Replace(c.Path, c.Project()+"/zones/", c.Project()+"/locations/", 1)
	if r := c.Store.Resource(clusterPath(c.Path)); r != nil && c.Route.Writes && r.BusyUntil.After(c.Now) {
		return apierr.New(apierr.Precondition, "Cluster is running incompatible operation. Please wait and try again once it is done.")
	}
	return nil
}

func completeCluster(c *api.Call, body, old obj.Map) error {
	if old == nil && body["nodePools"] != nil && body["initialNodeCount"] != nil {
		return apierr.Invalid("It's invalid to specify both cluster.initial_node_count and a node pool. Please only provide a node pool.")
	}
	delete(body, "nodePools") // they are resources of their own, which a read adds
	network := cmp.Or(obj.Text(body, "network"), "default")
	version := cmp.Or(obj.Text(body, "initialClusterVersion"), defaultKubernetesVersion)
	obj.Fill(body, obj.Map{
		"endpoint": fake.Address("35.184", c.Path), "location": c.Location(), "zone": c.Location(), "network": network,
		"initialClusterVersion": version, "currentMasterVersion": version, "currentNodeVersion": version,
		"loggingService": kubernetesLogging, "monitoringService": kubernetesMonitoring, "legacyAbac": obj.Map{},
		"networkConfig": obj.Map{"network": "projects/" + c.Project() + "/global/networks/" + respath.Last(network)},
		"masterAuth":    obj.Map{"clusterCaCertificate": base64.StdEncoding.EncodeToString([]byte(fake.Certificate))},
	})
	body["labelFingerprint"] = fake.Letters(fake.Digest(obj.Child(body, "resourceLabels")), 8)
	obj.Assign(body, fake.Letters(fake.Digest(obj.At(body, "maintenancePolicy", "window")), 8), "maintenancePolicy", "resourceVersion")
	// The authorised networks have an older and a newer place. An update keeps both in step.
	if networks := obj.Child(body, "controlPlaneEndpointsConfig", "ipEndpointsConfig", "authorizedNetworksConfig"); networks != nil {
		body["masterAuthorizedNetworksConfig"] = networks
	}
	return generic.KeepShortName(c, body, old)
}

// createFirstPools makes the pools that a new cluster lists, or else the one that its older fields describe.
func createFirstPools(c *api.Call, cluster obj.Map) {
	pools := obj.Children(c.SentResource(), "nodePools")
	if pools == nil && cluster["initialNodeCount"] != nil {
		pools = []obj.Map{obj.With(obj.Map{"name": "default-pool", "initialNodeCount": cluster["initialNodeCount"]}, obj.Map{"config": cluster["nodeConfig"]})}
	}
	for _, sent := range pools {
		path := c.Path + "/nodePools/" + respath.Escape(obj.Text(sent, "name"))
		pool := obj.With(generic.Settable(c, sent, c.ResourceSchema().Child("nodePools").Items()), obj.Map{"selfLink": c.URL(path), "status": "RUNNING"})
		obj.Fill(pool, nodePoolDefaults(cluster))
		c.Store.Put(path, &store.Record{Body: pool, Implied: true})
	}
}

func completeNodePool(c *api.Call, body, old obj.Map) error {
	obj.Fill(body, nodePoolDefaults(c.Lookup(respath.Owner(c.Path)).Body))
	return generic.KeepShortName(c, body, old)
}

func nodePoolDefaults(cluster obj.Map) obj.Map {
	return obj.Map{
		"version": cluster["currentMasterVersion"], "management": obj.Map{},
		"config": obj.Map{"machineType": "e2-medium", "diskSizeGb": obj.Number(100), "imageType": "COS_CONTAINERD", "serviceAccount": "default"},
	}
}

func viewCluster(c *api.Call, body obj.Map) obj.Map {
	if body["currentMasterVersion"] == nil {
		return body
	}
	path := "projects/" + c.Project() + "/locations/" + obj.Text(body, "location") + "/clusters/" + obj.Text(body, "name")
	var pools []any
	for _, pool := range c.Store.Bodies(path + "/nodePools") {
		pools = append(pools, pool)
	}
	return obj.With(body, obj.Map{"nodePools": obj.NilIfNone(pools)})
}

// isOlderVersion compares the minor releases of two versions such as 1.33.5-gke.1000. An alias is never older.
func isOlderVersion(version, than string) bool {
	minor := func(v string) int { return obj.Int(slices.Concat(strings.Split(v, "."), []string{""})[1]) }
	return minor(version) > 0 && minor(version) < minor(than)
}
