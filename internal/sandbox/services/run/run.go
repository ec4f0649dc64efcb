// Package run emulates Cloud Run. Its resources are kept in the shape of v2, with the labels and annotations
// that only v1 shows among the others. knative.go translates to and from v1.
package run

import (
	"regexp"
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/ident"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
)

const (
	services       = "services"
	jobs           = "jobs"
	workerPools    = "workerPools"
	revisions      = "revisions"
	executions     = "executions"
	domainMappings = "domainmappings"
)

// runKind names the messages of a collection.
func runKind(collection string) string {
	if collection == domainMappings {
		return "DomainMapping"
	}
	return ident.Capitalised(strings.TrimSuffix(collection, "s"))
}

// Behaviour is that of Cloud Run, with a quota of writes for each project and region. Zero means none.
func Behaviour(writesPerMinute int) *api.Behaviour {
	writes := &quota{perMinute: writesPerMinute, windows: map[string]*quotaWindow{}}
	region := regexp.MustCompile(`^[a-z]+-[a-z]+[0-9]+$`)
	return &api.Behaviour{
		Optional: []string{"maxRetries", "manualInstanceCount", "gpuZonalRedundancyDisabled"},
		Admit: func(c *api.Call) error {
			if err := admitRunHost(c); err != nil {
				return err
			}
			if location := c.Location(); location != "" && location != "-" && !region.MatchString(location) {
				return apierr.New(apierr.Denied, "Location %s is not found or access is unauthorized.", location)
			}
			return writes.charge(c)
		},
		Missing: func(c *api.Call, path string) error {
			kind := strings.NewReplacer("POOL", "_POOL", "MAPPING", "_MAPPING").Replace(strings.ToUpper(runKind(respath.Collection(path))))
			return apierr.New(apierr.NotFound, "Resource '%s' of kind '%s' in region '%s' in project '%s' does not exist.",
				respath.Last(path), kind, c.Location(), c.Project())
		},
		Exists: func(_ *api.Call, path string) error {
			return apierr.New(apierr.Exists, "Resource '%s' already exists.", respath.Last(path))
		},
		View:          func(_ *api.Call, body obj.Map) obj.Map { return publicView(body) },
		ViewOperation: viewRunOperation,
		Handler: func(a *api.API, r *api.Route) api.Handler {
			if a.Doc.Version == "v1" {
				return knativeHandler(r)
			}
			return runHandler(r)
		},
	}
}

// admitRunHost applies the rules on hosts, and respells v1's paths as v2's.
func admitRunHost(c *api.Call) error {
	if c.API.Doc.Version == "v1" {
		everywhere := c.Route.Name == "list" && (c.Location() == "-" || respath.Last(c.Path) == "locations")
		// gcloud reads and writes policies on the global host.
		if c.Region == "" && !everywhere && !strings.Contains(c.Route.Name, "Iam") {
			return apierr.Invalid("This method needs a regional endpoint, such as https://us-central1-%s.", c.API.Service)
		}
		if rest, ok := strings.CutPrefix(c.Path, "namespaces/"); ok {
			project, rest, _ := strings.Cut(rest, "/")
			c.Path = "projects/" + c.Store.ProjectID(project) + "/locations/" + c.Region + "/" + rest
		}
		c.Path = strings.Replace(c.Path, c.Location()+"/workerpools", c.Location()+"/"+workerPools, 1)
	} else if c.Location() == "-" {
		return apierr.Invalid("The location must be a region: '-' is not supported.")
	}
	if location := c.Location(); c.Region != "" && location != "" && location != c.Region {
		return apierr.Invalid("The location '%s' does not match the endpoint's region '%s'.", location, c.Region)
	}
	return nil
}

func runHandler(r *api.Route) api.Handler {
	_, collection, _ := strings.Cut(r.Collection.Name, "locations.")
	switch collection + " " + r.Name {
	case "services create", "jobs create", "workerPools create":
		return createWorkload
	case "services patch", "jobs patch", "workerPools patch":
		return patchWorkload
	case "services delete", "jobs delete", "workerPools delete":
		return deleteWorkload
	case "services.revisions delete", "workerPools.revisions delete", "jobs.executions delete":
		return deleteOffspring
	case "jobs run":
		return runJob
	case "jobs.executions cancel":
		return cancelExecution
	}
	if r.Name == "get" {
		return getRunResource
	}
	return nil
}

// getRunResource keeps its answer: benchmarks read one service again and again.
func getRunResource(c *api.Call) (any, error) {
	r, err := c.Find(c.Path)
	if err != nil {
		return nil, err
	}
	return r.Encode(publicView)
}

func isReservedKey(key string) bool {
	return ident.HasAnyPrefix(key, "run.googleapis.com/", "cloud.googleapis.com/", "serving.knative.dev/", "autoscaling.knative.dev/")
}

// publicView hides the labels and annotations that only v1 shows.
func publicView(body obj.Map) obj.Map {
	view := obj.With(body, nil)
	for _, field := range [...]string{"labels", "annotations"} {
		delete(view, field)
		for key, value := range obj.Child(body, field) {
			if !isReservedKey(key) {
				obj.Assign(view, value, field, key)
			}
		}
	}
	if template := obj.Child(body, "template"); template != nil {
		view["template"] = publicView(template)
	}
	return view
}

func refuseReservedKeys(body obj.Map) error {
	for _, holder := range [...]obj.Map{body, obj.Child(body, "template")} {
		for _, field := range [...]string{"labels", "annotations"} {
			for key := range obj.Child(holder, field) {
				if isReservedKey(key) {
					return apierr.Invalid("%s: system %s are not supported in Cloud Run API v2: %s", field, field, key)
				}
			}
		}
	}
	return nil
}
