package sandbox

import (
	"slices"
	"strings"

	"github.com/google/uuid"
)

// The APIs in this file are served generically, plus an id, a few server-made fields or one rule.

func kindsOnly(kinds map[string]*kind) *behaviour { return &behaviour{kinds: kinds} }

func schedulerBehaviour() *behaviour {
	return kindsOnly(map[string]*kind{"jobs": {complete: func(c *call, body, _ object) error {
		body["userUpdateTime"] = timestamp(c.now)
		fill(body, object{"timeZone": "Etc/UTC"})
		// The default is stored, so it stays when the address changes later.
		if token := child(body, "httpTarget", "oidcToken"); token != nil {
			fill(token, object{"audience": at(body, "httpTarget", "uri")})
		}
		return nil
	}}})
}

func registryBehaviour() *behaviour {
	return kindsOnly(map[string]*kind{
		"repositories": defaults(func(*call, object) object { return object{"mode": "STANDARD_REPOSITORY"} }),
	})
}

// keepShortName is for collections whose name field is the bare id, although their methods take full names.
func keepShortName(c *call, body, _ object) error {
	body["name"] = plainPath(lastSegment(c.path))
	return nil
}

func loggingBehaviour() *behaviour {
	return kindsOnly(map[string]*kind{
		"metrics":    {id: nameField, complete: keepShortName},
		"exclusions": {id: nameField, complete: keepShortName},
		"sinks": {id: nameField, complete: func(c *call, body, old object) error {
			if body["destination"] == nil {
				return invalid("A sink needs a destination.")
			}
			writer := "cloud-logs@system.gserviceaccount.com"
			if c.query.Get("uniqueWriterIdentity") == "true" || c.project() == "" {
				writer = "service-" + numberOfProject(lastSegment(ownerPath(c.path))) + "@gcp-sa-logging" + accountDomain
			}
			fill(body, object{"writerIdentity": "serviceAccount:" + writer})
			return keepShortName(c, body, old)
		}},
	})
}

func runtimeConfigBehaviour() *behaviour {
	// No machine reports back here, so a waiter is satisfied at once.
	return kindsOnly(map[string]*kind{"waiters": defaults(func(*call, object) object { return object{"done": true} })})
}

func kmsBehaviour() *behaviour {
	return kindsOnly(map[string]*kind{"cryptoKeys": defaults(func(c *call, body object) object {
		values := object{"destroyScheduledDuration": "2592000s", "versionTemplate": object{"protectionLevel": "SOFTWARE"}}
		if body["purpose"] == "ENCRYPT_DECRYPT" {
			assign(values, "GOOGLE_SYMMETRIC_ENCRYPTION", "versionTemplate", "algorithm")
			values["primary"] = object{"name": c.path + "/cryptoKeyVersions/1", "state": "ENABLED"}
		}
		return values
	})})
}

func accessContextBehaviour() *behaviour {
	return &behaviour{implied: func(_ *call, path string) object {
		if parentPath(path) != "accessPolicies" {
			return nil
		}
		return object{"name": path, "parent": organisation, "title": "default policy"}
	}}
}

func dataprocBehaviour() *behaviour {
	return kindsOnly(map[string]*kind{"clusters": defaults(func(c *call, _ object) object {
		return object{"projectId": c.project(), "clusterUuid": uuid.NewString(), "status": object{"state": "RUNNING"}}
	})})
}

func connectorBehaviour() *behaviour {
	return kindsOnly(map[string]*kind{"connectors": {complete: func(c *call, body, _ object) error {
		mask := strings.Split(camelCase(c.mask()), ",")
		if slices.Contains(mask, "minInstances") != slices.Contains(mask, "maxInstances") {
			return invalid("The update mask must name both min_instances and max_instances, or neither.")
		}
		fill(body, object{"machineType": "e2-micro", "minInstances": number(2), "maxInstances": number(10)})
		if integer(body, "minInstances") >= integer(body, "maxInstances") {
			return invalid("The minimum number of instances must be less than the maximum.")
		}
		return nil
	}}})
}

func eventarcBehaviour() *behaviour {
	eventType := func(trigger object) string {
		if i := indexBy(trigger, "eventFilters", "attribute", "type"); i >= 0 {
			return text(list(trigger, "eventFilters")[i], "value")
		}
		return ""
	}
	return kindsOnly(map[string]*kind{"triggers": {complete: func(_ *call, body, old object) error {
		if old != nil && eventType(body) != eventType(old) {
			return invalid("The event type of a trigger cannot be changed.")
		}
		return nil
	}}})
}

func tpuBehaviour() *behaviour {
	return kindsOnly(map[string]*kind{"nodes": defaults(func(c *call, _ object) object {
		if c.resourceSchema().Child("serviceAccount").Type() != "string" {
			return nil
		}
		return object{"serviceAccount": c.serviceAgent("tpu")}
	})})
}
