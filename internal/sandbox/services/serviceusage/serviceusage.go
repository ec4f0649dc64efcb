// Package serviceusage emulates enabling services. A service reads as disabled until it is enabled,
// although its API answers either way.
package serviceusage

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fake"
	"github.com/dm-gateway/gateway/internal/sandbox/generic"
	"github.com/dm-gateway/gateway/internal/sandbox/lag"
	"github.com/dm-gateway/gateway/internal/sandbox/lro"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/principal"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

const usageService = "serviceusage" + api.Domain

// Behaviour is that of Service Usage.
func Behaviour() *api.Behaviour {
	return &api.Behaviour{
		Implied: func(c *api.Call, path string) obj.Map {
			if respath.Collection(path) != "services" {
				return nil
			}
			name := c.Store.WithProjectNumber(path)
			return obj.Map{"name": name, "parent": respath.Owner(name), "config": obj.Map{"name": respath.Last(path)}, "state": "DISABLED"}
		},
		Methods: map[string]api.Handler{
			"services.list":                    listServices,
			"services.enable":                  switchService,
			"services.disable":                 switchService,
			"services.batchEnable":             enableServices,
			"services.generateServiceIdentity": generateServiceIdentity,
		},
	}
}

// listServices also has each service that holds a resource of the project. At Google, that could not have been made
// with the service off.
func listServices(c *api.Call) (any, error) {
	enabled := map[string]bool{}
	for _, service := range c.Store.Members(c.Path) {
		enabled[respath.Last(service.Path)] = true
	}
	for key, r := range c.Store.MadeAnywhere {
		service, path, _ := strings.Cut(key, "/")
		// The path of a bucket or a peering names no project.
		project := cmp.Or(respath.After(path, "projects"), obj.Text(r.Body, "projectNumber"), respath.After(obj.Text(r.Body, "network"), "projects"))
		if service != usageService && c.Store.ProjectID(project) == c.Project() {
			enabled[service] = true
		}
	}
	var services []any
	for _, name := range slices.Sorted(maps.Keys(enabled)) {
		if body := obj.With(c.Lookup(c.Path+"/"+name).Body, obj.Map{"state": "ENABLED"}); generic.MatchesFilter(body, c.Query.Get("filter")) {
			services = append(services, body)
		}
	}
	return obj.With(obj.Map{}, obj.Map{"services": obj.NilIfNone(services)}), nil
}

func enable(c *api.Call, path string) (obj.Map, error) {
	if !strings.Contains(respath.Last(path), ".") {
		return nil, apierr.New(apierr.Denied, "Not found or permission denied for service(s): %s.", respath.Last(path))
	}
	r := c.Lookup(path)
	body := obj.With(r.Body, obj.Map{"state": "ENABLED"})
	if r.Body["state"] != "ENABLED" {
		c.Store.Put(path, &store.Record{Body: body})
		lag.StartFlapping(c.At(path), body)
	}
	return body, nil
}

func switchService(c *api.Call) (any, error) {
	if c.Route.Name == "enable" {
		body, err := enable(c, c.Path)
		if err != nil {
			return nil, err
		}
		return usageOperation(c, "EnableServiceResponse", obj.Map{"service": body}), nil
	}
	if c.Store.Resource(c.Path) == nil {
		return nil, apierr.New(apierr.Precondition, "The service %s is not currently enabled for the consumer.", respath.Last(c.Path))
	}
	c.Store.Put(c.Path, nil)
	return usageOperation(c, "DisableServiceResponse", obj.Map{"service": c.Lookup(c.Path).Body}), nil
}

func enableServices(c *api.Call) (any, error) {
	var enabled []any
	for _, id := range obj.List(c.Body, "serviceIds") {
		body, err := enable(c, c.Path+"/"+respath.Escape(obj.Text(id)))
		if err != nil {
			return nil, err
		}
		enabled = append(enabled, body)
	}
	return usageOperation(c, "BatchEnableServicesResponse", obj.Map{"services": enabled}), nil
}

func generateServiceIdentity(c *api.Call) (any, error) {
	service, _, _ := strings.Cut(respath.Last(c.Path), ".")
	email := principal.ServiceAgent(c, service)
	identity := obj.With(c.TypeURL("ServiceIdentity"), obj.Map{"email": email, "uniqueId": fake.Digits(fake.Digest(email), 19)})
	return obj.With(lro.Finished(identity), obj.Map{"name": "operations/finished.DONE_OPERATION"}), nil
}

func usageOperation(c *api.Call, message string, response obj.Map) obj.Map {
	name := "operations/acf.p2-" + fake.NewDigits(19)
	return lro.Start(c, &store.Operation{
		Key: c.Store.Key(name), Answer: obj.Map{"name": name}, Ending: obj.Map{"done": true, "response": obj.With(response, c.TypeURL(message))},
	})
}

// RefuseJustEnabled fails the first write to an API that was enabled moments ago.
func RefuseJustEnabled(c *api.Call) error {
	if !c.Timing.Flapping || !c.Route.Writes || lag.Flap(c, usageService, "projects/"+c.Project()+"/services/"+c.API.Service, "write") != 1 {
		return nil
	}
	err := apierr.New(apierr.Denied, "%s has not been used in project %s before or it is disabled. If you enabled this API recently, "+
		"wait a few minutes for the action to propagate to our systems and retry.", c.API.Doc.Title, c.Project()).WithReason("accessNotConfigured")
	return err.WithInfo("SERVICE_DISABLED", obj.Map{"service": c.API.Service, "consumer": "projects/" + fake.ProjectNumber(c.Project())})
}
