// Package small has the behaviours of the APIs that need only an id, a few server-made fields or one rule.
package small

import (
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fake"
	"github.com/dm-gateway/gateway/internal/sandbox/generic"
	"github.com/dm-gateway/gateway/internal/sandbox/ident"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/principal"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
)

func kindsOnly(kinds map[string]*api.Kind) *api.Behaviour { return &api.Behaviour{Kinds: kinds} }

// Scheduler gives a job its time zone and its token's audience.
func Scheduler() *api.Behaviour {
	return kindsOnly(map[string]*api.Kind{"jobs": {Complete: func(c *api.Call, body, _ obj.Map) error {
		body["userUpdateTime"] = fake.Timestamp(c.Now)
		obj.Fill(body, obj.Map{"timeZone": "Etc/UTC"})
		// The default is stored, so it stays when the address changes later.
		if token := obj.Child(body, "httpTarget", "oidcToken"); token != nil {
			obj.Fill(token, obj.Map{"audience": obj.At(body, "httpTarget", "uri")})
		}
		return nil
	}}})
}

// ArtifactRegistry gives a repository its default mode.
func ArtifactRegistry() *api.Behaviour {
	return kindsOnly(map[string]*api.Kind{
		"repositories": generic.Defaults(func(*api.Call, obj.Map) obj.Map { return obj.Map{"mode": "STANDARD_REPOSITORY"} }),
	})
}

// Logging names metrics, exclusions and sinks by their ids, and gives a sink its writer.
func Logging() *api.Behaviour {
	return kindsOnly(map[string]*api.Kind{
		"metrics":    {ID: generic.NameField, Complete: generic.KeepShortName},
		"exclusions": {ID: generic.NameField, Complete: generic.KeepShortName},
		"sinks": {ID: generic.NameField, Complete: func(c *api.Call, body, old obj.Map) error {
			if body["destination"] == nil {
				return apierr.Invalid("A sink needs a destination.")
			}
			writer := "cloud-logs@system.gserviceaccount.com"
			if c.Query.Get("uniqueWriterIdentity") == "true" || c.Project() == "" {
				writer = "service-" + fake.ProjectNumber(respath.Last(respath.Owner(c.Path))) + "@gcp-sa-logging" + principal.AccountDomain
			}
			obj.Fill(body, obj.Map{"writerIdentity": "serviceAccount:" + writer})
			return generic.KeepShortName(c, body, old)
		}},
	})
}

// RuntimeConfig satisfies a waiter at once: no machine reports back here.
func RuntimeConfig() *api.Behaviour {
	return kindsOnly(map[string]*api.Kind{"waiters": generic.Defaults(func(*api.Call, obj.Map) obj.Map { return obj.Map{"done": true} })})
}

// KMS gives a key its defaults and its primary version.
func KMS() *api.Behaviour {
	return kindsOnly(map[string]*api.Kind{"cryptoKeys": generic.Defaults(func(c *api.Call, body obj.Map) obj.Map {
		values := obj.Map{"destroyScheduledDuration": "2592000s", "versionTemplate": obj.Map{"protectionLevel": "SOFTWARE"}}
		if body["purpose"] == "ENCRYPT_DECRYPT" {
			obj.Assign(values, "GOOGLE_SYMMETRIC_ENCRYPTION", "versionTemplate", "algorithm")
			values["primary"] = obj.Map{"name": c.Path + "/cryptoKeyVersions/1", "state": "ENABLED"}
		}
		return values
	})})
}

// AccessContextManager takes every access policy to exist.
func AccessContextManager() *api.Behaviour {
	return &api.Behaviour{Implied: func(_ *api.Call, path string) obj.Map {
		if respath.Parent(path) != "accessPolicies" {
			return nil
		}
		return obj.Map{"name": path, "parent": fake.Organisation, "title": "default policy"}
	}}
}

// Dataproc shows a cluster as running.
func Dataproc() *api.Behaviour {
	return kindsOnly(map[string]*api.Kind{"clusters": generic.Defaults(func(c *api.Call, _ obj.Map) obj.Map {
		return obj.Map{"projectId": c.Project(), "clusterUuid": uuid.NewString(), "status": obj.Map{"state": "RUNNING"}}
	})})
}

// VPCAccess checks a connector's numbers of instances.
func VPCAccess() *api.Behaviour {
	return kindsOnly(map[string]*api.Kind{"connectors": {Complete: func(c *api.Call, body, _ obj.Map) error {
		mask := strings.Split(ident.CamelCase(c.Mask()), ",")
		if slices.Contains(mask, "minInstances") != slices.Contains(mask, "maxInstances") {
			return apierr.Invalid("The update mask must name both min_instances and max_instances, or neither.")
		}
		obj.Fill(body, obj.Map{"machineType": "e2-micro", "minInstances": obj.Number(2), "maxInstances": obj.Number(10)})
		if obj.Int(body, "minInstances") >= obj.Int(body, "maxInstances") {
			return apierr.Invalid("The minimum number of instances must be less than the maximum.")
		}
		return nil
	}}})
}

// Eventarc keeps a trigger's event type.
func Eventarc() *api.Behaviour {
	eventType := func(trigger obj.Map) string {
		if i := obj.IndexBy(trigger, "eventFilters", "attribute", "type"); i >= 0 {
			return obj.Text(obj.List(trigger, "eventFilters")[i], "value")
		}
		return ""
	}
	return kindsOnly(map[string]*api.Kind{"triggers": {Complete: func(_ *api.Call, body, old obj.Map) error {
		if old != nil && eventType(body) != eventType(old) {
			return apierr.Invalid("The event type of a trigger cannot be changed.")
		}
		return nil
	}}})
}

// TPU gives a node its service account.
func TPU() *api.Behaviour {
	return kindsOnly(map[string]*api.Kind{"nodes": generic.Defaults(func(c *api.Call, _ obj.Map) obj.Map {
		if c.ResourceSchema().Child("serviceAccount").Type() != "string" {
			return nil
		}
		return obj.Map{"serviceAccount": principal.ServiceAgent(c, "tpu")}
	})})
}

// Filestore gives an instance an address on each of its networks.
func Filestore() *api.Behaviour {
	return kindsOnly(map[string]*api.Kind{"instances": {Complete: func(c *api.Call, body, _ obj.Map) error {
		for _, network := range obj.Children(body, "networks") {
			obj.Fill(network, obj.Map{"ipAddresses": []any{fake.Address("10.1", c.Path+obj.Text(network, "network"))}})
		}
		return nil
	}}})
}
