package sandbox

import (
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/google/uuid"
)

// The APIs in this file are served generically, plus the ids and server-made fields that templates refer to.

func kindsOnly(kinds map[string]*kind) *behaviour { return &behaviour{kinds: kinds} }

func schedulerBehaviour() *behaviour {
	return kindsOnly(map[string]*kind{"jobs": {complete: func(c *call, body, _ object) error {
		body["userUpdateTime"] = timestamp(c.now)
		fill(body, object{"timeZone": "Etc/UTC"})
		return nil
	}}})
}

func registryBehaviour() *behaviour {
	return kindsOnly(map[string]*kind{
		"repositories": defaults(func(*call, object) object { return object{"mode": "STANDARD_REPOSITORY"} }, "format", "mode"),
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
				writer = "service-" + ProjectNumber(lastSegment(ownerPath(c.path))) + "@gcp-sa-logging" + accountDomain
			}
			fill(body, object{"writerIdentity": "serviceAccount:" + writer})
			return keepShortName(c, body, old)
		}},
	})
}

func monitoringBehaviour() *behaviour {
	numbered := &kind{id: serverNumbered}
	b := kindsOnly(map[string]*kind{
		"groups": numbered, "alertPolicies": numbered, "notificationChannels": numbered, "uptimeCheckConfigs": numbered,
		"metricDescriptors": {id: func(c *call, sent object) (string, error) { return nameField(c, object{"name": sent["type"]}) }},
	})
	b.optional = []string{"enabled"}
	return b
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

func containerBehaviour() *behaviour {
	return &behaviour{
		// A zone's clusters are also served under locations.
		admit: func(c *call) error {
			c.path = strings.Replace(c.path, c.project()+"/zones/", c.project()+"/locations/", 1)
			return nil
		},
		kinds: map[string]*kind{
			"nodePools": {id: nameField, complete: keepShortName},
			"clusters": {id: nameField, complete: func(c *call, body, old object) error {
				fill(body, object{
					"endpoint": address("35.184", c.path), "location": c.location(), "zone": c.location(), "network": "default",
					"currentMasterVersion": cmp.Or(text(body, "initialClusterVersion"), "1.33.5-gke.1000"),
					"masterAuth":           object{"clusterCaCertificate": base64.StdEncoding.EncodeToString([]byte(placeholderCertificate))},
				})
				return keepShortName(c, body, old)
			}},
		},
		methods: map[string]handler{"clusters.update": updateCluster, "nodePools.update": setResourceFields},
	}
}

// updateCluster takes each change under the name of its field with "desired" in front.
func updateCluster(c *call) (any, error) {
	changes := object{}
	for name, value := range child(c.body, "update") {
		changes[uncapitalised(strings.TrimPrefix(name, "desired"))] = value
	}
	c.body = changes
	return setResourceFields(c)
}

func functionsBehaviour() *behaviour {
	return kindsOnly(map[string]*kind{"functions": defaults(func(c *call, body object) object {
		url := "https://" + c.location() + "-" + c.project() + ".cloudfunctions.net/" + lastSegment(c.path)
		if c.resourceSchema().Has("serviceConfig") {
			return object{"url": url, "environment": "GEN_2", "serviceConfig": object{"uri": url, "serviceAccountEmail": c.defaultAccount()}}
		}
		values := object{"availableMemoryMb": number(256), "timeout": "60s", "versionId": "1", "serviceAccountEmail": c.project() + "@appspot.gserviceaccount.com"}
		if body["httpsTrigger"] != nil {
			values["httpsTrigger"] = object{"url": url}
		}
		return values
	})})
}

func spannerBehaviour() *behaviour {
	return kindsOnly(map[string]*kind{"databases": {id: func(c *call, _ object) (string, error) {
		words := strings.Fields(text(c.body, "createStatement"))
		if len(words) != 3 {
			return "", invalid("createStatement must read CREATE DATABASE and the database's id.")
		}
		return strings.Trim(words[2], "`\""), nil
	}}})
}

func buildBehaviour() *behaviour {
	return kindsOnly(map[string]*kind{"builds": {
		id: func(*call, object) (string, error) { return uuid.NewString(), nil },
		complete: func(c *call, body, _ object) error {
			fill(body, object{"id": lastSegment(c.path), "projectId": c.project(), "status": "SUCCESS"})
			return nil
		},
		// A build is history: nothing deletes one.
		created: func(c *call, _ object) { c.store.edit(c.key(c.path), func(r *record) { r.Implied = true }) },
	}})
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

func redisBehaviour() *behaviour {
	return kindsOnly(map[string]*kind{"instances": defaults(func(c *call, _ object) object {
		return object{"host": address("10.0", c.path), "port": number(6379)}
	})})
}

func tpuBehaviour() *behaviour {
	return kindsOnly(map[string]*kind{"nodes": defaults(func(c *call, _ object) object {
		if c.resourceSchema().Child("serviceAccount").Type() != "string" {
			return nil
		}
		return object{"serviceAccount": c.serviceAgent("tpu")}
	})})
}
