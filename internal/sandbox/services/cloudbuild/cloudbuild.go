// Package cloudbuild emulates builds and their triggers.
package cloudbuild

import (
	"cmp"

	"github.com/google/uuid"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

// Behaviour is that of Cloud Build.
func Behaviour() *api.Behaviour {
	return &api.Behaviour{Admit: resolveTriggerName, Kinds: map[string]*api.Kind{
		"builds": {
			ID: newUUID,
			Complete: func(c *api.Call, body, _ obj.Map) error {
				obj.Fill(body, obj.Map{"id": respath.Last(c.Path), "projectId": c.Project(), "status": "SUCCESS"})
				return nil
			},
			// A build is history: nothing deletes one.
			Created: func(c *api.Call, _ obj.Map) { c.Store.Edit(c.Path, func(r *store.Record) { r.Implied = true }) },
		},
		"triggers": {ID: newUUID, Complete: completeTrigger},
	}}
}

func newUUID(*api.Call, obj.Map) (string, error) { return uuid.NewString(), nil }

// triggerNamed returns the path of the trigger that has a name, or "".
func triggerNamed(c *api.Call, collection, name string) string {
	for _, trigger := range c.Store.Bodies(collection) {
		if trigger["name"] == name {
			return collection + "/" + obj.Text(trigger, "id")
		}
	}
	return ""
}

// resolveTriggerName lets a trigger be addressed by its name as well as by its id.
func resolveTriggerName(c *api.Call) error {
	if respath.Collection(c.Path) != "triggers" {
		return nil
	}
	if path := triggerNamed(c, respath.Parent(c.Path), respath.Last(c.Path)); path != "" {
		c.Path = path
	}
	return nil
}

func completeTrigger(c *api.Call, body, old obj.Map) error {
	id := respath.Last(c.Path)
	name := cmp.Or(obj.Text(c.SentResource(), "name"), obj.Text(old, "name"), "trigger-"+id[:8])
	if other := triggerNamed(c, respath.Parent(c.Path), name); other != "" && other != c.Path {
		return apierr.New(apierr.Exists, "trigger (%s) already exists", name)
	}
	body["id"] = id
	body["name"] = name
	body["resourceName"] = "projects/" + c.Project() + "/locations/" + cmp.Or(c.Location(), "global") + "/triggers/" + id
	return nil
}
