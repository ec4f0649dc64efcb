package sandbox

import (
	"sync"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/generic"
	"github.com/dm-gateway/gateway/internal/sandbox/iampolicy"
	"github.com/dm-gateway/gateway/internal/sandbox/lro"
	"github.com/dm-gateway/gateway/internal/sandbox/services/bigquery"
	"github.com/dm-gateway/gateway/internal/sandbox/services/cloudbuild"
	"github.com/dm-gateway/gateway/internal/sandbox/services/compute"
	"github.com/dm-gateway/gateway/internal/sandbox/services/container"
	"github.com/dm-gateway/gateway/internal/sandbox/services/dns"
	"github.com/dm-gateway/gateway/internal/sandbox/services/iam"
	"github.com/dm-gateway/gateway/internal/sandbox/services/monitoring"
	"github.com/dm-gateway/gateway/internal/sandbox/services/pubsub"
	"github.com/dm-gateway/gateway/internal/sandbox/services/resourcemanager"
	"github.com/dm-gateway/gateway/internal/sandbox/services/run"
	"github.com/dm-gateway/gateway/internal/sandbox/services/secretmanager"
	"github.com/dm-gateway/gateway/internal/sandbox/services/servicenetworking"
	"github.com/dm-gateway/gateway/internal/sandbox/services/serviceusage"
	"github.com/dm-gateway/gateway/internal/sandbox/services/small"
	"github.com/dm-gateway/gateway/internal/sandbox/services/spanner"
	"github.com/dm-gateway/gateway/internal/sandbox/services/sqladmin"
	"github.com/dm-gateway/gateway/internal/sandbox/services/storage"
)

// knownAPIs lists, by name, the APIs that do more than their descriptions tell.
func knownAPIs(options Options) map[string]func() *api.Behaviour {
	return map[string]func() *api.Behaviour{
		"accesscontextmanager": small.AccessContextManager,
		"artifactregistry":     small.ArtifactRegistry,
		"bigquery":             bigquery.Behaviour,
		"cloudbilling":         small.Billing,
		"cloudbuild":           cloudbuild.Behaviour,
		"cloudfunctions":       small.Functions,
		"cloudkms":             small.KMS,
		"cloudresourcemanager": resourcemanager.Behaviour,
		"cloudscheduler":       small.Scheduler,
		"compute":              compute.Behaviour,
		"container":            container.Behaviour,
		"dataproc":             small.Dataproc,
		"dns":                  dns.Behaviour,
		"eventarc":             small.Eventarc,
		"file":                 small.Filestore,
		"iam":                  iam.Behaviour,
		"iamcredentials":       iam.Credentials,
		"logging":              small.Logging,
		"monitoring":           func() *api.Behaviour { return monitoring.Behaviour(options.MonitoringWrite) },
		"pubsub":               pubsub.Behaviour,
		"redis":                small.Redis,
		"run":                  func() *api.Behaviour { return run.Behaviour(options.WritesPerMinute) },
		"runtimeconfig":        small.RuntimeConfig,
		"secretmanager":        secretmanager.Behaviour,
		"servicenetworking":    servicenetworking.Behaviour,
		"serviceusage":         serviceusage.Behaviour,
		"spanner":              spanner.Behaviour,
		"sqladmin":             func() *api.Behaviour { return sqladmin.Behaviour(options.DenyDeleted) },
		"storage":              storage.Behaviour,
		"tpu":                  small.TPU,
		"vpcaccess":            small.VPCAccess,
	}
}

// indexer returns the function that joins a description to its API's behaviour. An API's versions share one
// behaviour, and so its quotas.
func indexer(options Options) func(*discovery.Document, string) *api.API {
	known := knownAPIs(options)
	for name, build := range known {
		known[name] = sync.OnceValue(build)
	}
	return func(doc *discovery.Document, host string) *api.API {
		b := &api.Behaviour{}
		if build := known[doc.Name]; build != nil {
			b = build()
		}
		return api.New(doc, host, b, handlerOf)
	}
}

// handlerOf serves policies and operations alike in every API. Other methods are the API's own, or else follow convention.
func handlerOf(a *api.API, r *api.Route) api.Handler {
	if h := iampolicy.Handler(r); h != nil {
		return h
	}
	if h := lro.Handler(r); h != nil {
		return h
	}
	if a.Handler != nil {
		if h := a.Handler(a, r); h != nil {
			return h
		}
	}
	return generic.Handler(r)
}
