package sandbox

import (
	"cmp"

	"github.com/google/uuid"
)

func buildBehaviour() *behaviour {
	return &behaviour{admit: resolveTriggerName, kinds: map[string]*kind{
		"builds": {
			id: newUUID,
			complete: func(c *call, body, _ object) error {
				fill(body, object{"id": lastSegment(c.path), "projectId": c.project(), "status": "SUCCESS"})
				return nil
			},
			// A build is history: nothing deletes one.
			created: func(c *call, _ object) { c.store.edit(c.path, func(r *record) { r.Implied = true }) },
		},
		"triggers": {id: newUUID, complete: completeTrigger},
	}}
}

func newUUID(*call, object) (string, error) { return uuid.NewString(), nil }

// triggerNamed returns the path of the trigger that has a name, or "".
func (c *call) triggerNamed(collection, name string) string {
	for _, trigger := range c.store.bodies(collection) {
		if trigger["name"] == name {
			return collection + "/" + text(trigger, "id")
		}
	}
	return ""
}

// resolveTriggerName lets a trigger be addressed by its name as well as by its id.
func resolveTriggerName(c *call) error {
	if collectionOf(c.path) != "triggers" {
		return nil
	}
	if path := c.triggerNamed(parentPath(c.path), lastSegment(c.path)); path != "" {
		c.path = path
	}
	return nil
}

func completeTrigger(c *call, body, old object) error {
	id := lastSegment(c.path)
	name := cmp.Or(text(c.sentResource(), "name"), text(old, "name"), "trigger-"+id[:8])
	if other := c.triggerNamed(parentPath(c.path), name); other != "" && other != c.path {
		return failure(codeExists, "trigger (%s) already exists", name)
	}
	body["id"] = id
	body["name"] = name
	body["resourceName"] = "projects/" + c.project() + "/locations/" + cmp.Or(segmentAfter(c.path, "locations"), "global") + "/triggers/" + id
	return nil
}
