package run

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/google/uuid"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fake"
	"github.com/dm-gateway/gateway/internal/sandbox/fields"
	"github.com/dm-gateway/gateway/internal/sandbox/generic"
	"github.com/dm-gateway/gateway/internal/sandbox/ident"
	"github.com/dm-gateway/gateway/internal/sandbox/lro"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

func createWorkload(c *api.Call) (any, error) {
	id := cmp.Or(c.Query.Get(strings.TrimSuffix(respath.Last(c.Path), "s")+"Id"), fake.Letters(fake.Digest(uuid.NewString()), 12))
	c = c.At(c.Path + "/" + respath.Escape(id))
	if c.Lookup(c.Path) != nil {
		return nil, c.AlreadyExists(c.Path)
	}
	return writeV2(c, c.Body, nil)
}

func patchWorkload(c *api.Call) (any, error) {
	old, err := c.Find(c.Path)
	if err != nil && c.Query.Get("allowMissing") == "true" {
		return writeV2(c, c.Body, nil)
	}
	if err != nil {
		return nil, err
	}
	if err := generic.CheckVersion(c, c.Body, old.Body); err != nil {
		return nil, err
	}
	next := c.Body
	if mask := c.Mask(); mask != "" && mask != "*" {
		if next, err = fields.Masked(old.Body, c.Body, mask, c.ResourceSchema()); err != nil {
			return nil, err
		}
	}
	return writeV2(c, next, old)
}

func writeV2(c *api.Call, next obj.Map, old *store.Record) (any, error) {
	if err := refuseReservedKeys(c.Body); err != nil {
		return nil, err
	}
	_, operation, err := writeWorkload(c, generic.Settable(c, next, c.ResourceSchema()), old)
	return operation, err
}

// writeWorkload creates or replaces the service, job or worker pool at c.Path. It takes ownership of spec.
func writeWorkload(c *api.Call, spec obj.Map, old *store.Record) (written *store.Record, operation obj.Map, err error) {
	if old == nil {
		if err := checkNewName(c); err != nil {
			return nil, nil, err
		}
		old = &store.Record{}
	}
	if old.Body["deleteTime"] != nil {
		return nil, nil, apierr.New(apierr.Aborted, "Resource '%s' is being deleted.", respath.Last(c.Path))
	}
	if err := completeWorkload(c, spec, old.Body); err != nil {
		return nil, nil, err
	}
	written = old.Edited(func(r *store.Record) {
		r.Body = nextGeneration(c, spec, old.Body)
		r.Notes = obj.With(r.Notes, obj.Map{"operation": uuid.NewString()})
	})
	if respath.Collection(c.Path) == jobs {
		written.Notes["denial"] = secretDenial(c, written.Body)
	} else if err := reviseTemplate(c, written, old); err != nil {
		return nil, nil, err
	}
	c.Save(written, written.Body)
	return written, startRollout(c, written, false), nil
}

func checkNewName(c *api.Call) error {
	id, longest := respath.Last(c.Path), 49
	if respath.Collection(c.Path) == jobs {
		longest = 63
	}
	if !ident.IsLabel(id, longest) {
		return apierr.Invalid("Violation in %s id %q: only lowercase, digits, and hyphens; must begin with letter, and cannot end with hyphen; "+
			"must be less than %d characters.", runKind(respath.Collection(c.Path)), respath.Unescape(id), longest+1)
	}
	return checkNameFree(c)
}

// checkNameFree refuses a name whose v1 delete has yet to finish, although reads no longer find it.
func checkNameFree(c *api.Call) error {
	if r := c.Store.Get(c.Path); r != nil && (r.Body != nil || r.BusyUntil.After(c.Now)) {
		return c.AlreadyExists(c.Path)
	}
	return nil
}

// nextGeneration adds what the server sets to a spec. The status stays that of the last generation.
func nextGeneration(c *api.Call, spec, old obj.Map) obj.Map {
	body := obj.With(spec, obj.Pick(old, "uid", "createTime", "creator", "observedGeneration", "conditions", "uri", "urls",
		"latestCreatedRevision", "latestReadyRevision", "trafficStatuses", "instanceSplitStatuses", "executionCount", "latestCreatedExecution"))
	obj.Fill(body, obj.Map{"uid": uuid.NewString(), "createTime": fake.Timestamp(c.Now), "creator": fake.Caller})
	switch {
	case old != nil:
	case respath.Collection(c.Path) == services:
		body["urls"] = []any{fmt.Sprintf("https://%s-%s.%s.run.app", respath.Last(c.Path), c.Store.ProjectNumber(c.Project()), c.Location())}
	case respath.Collection(c.Path) == jobs:
		body["latestCreatedExecution"] = obj.Map{}
	}
	return obj.With(body, obj.Map{
		"name": c.Path, "generation": fmt.Sprint(obj.Int(old, "generation") + 1), "updateTime": fake.Timestamp(c.Now),
		"lastModifier": fake.Caller, "reconciling": true, "etag": runTag(c.Path),
		"terminalCondition": obj.With(obj.Pick(obj.Child(old, "terminalCondition"), "type", "lastTransitionTime"), obj.Map{"state": "CONDITION_PENDING"}),
	})
}

func runTag(path string) string {
	return `"` + strings.TrimRight(fake.NewTag(), "=") + "/" + base64.RawURLEncoding.EncodeToString([]byte(path)) + `"`
}

func deleteWorkload(c *api.Call) (any, error) {
	old, err := c.Find(c.Path)
	if err != nil {
		return nil, err
	}
	if err := generic.CheckVersion(c, nil, old.Body); err != nil {
		return nil, err
	}
	doomed := old.Edited(func(r *store.Record) {
		r.Body = obj.With(nextGeneration(c, old.Body, old.Body), deletionTimes(c))
		r.Notes = obj.With(r.Notes, obj.Map{"operation": uuid.NewString()})
	})
	c.Save(doomed, doomed.Body)
	return startRollout(c, doomed, true), nil
}

func deletionTimes(c *api.Call) obj.Map {
	return obj.Map{"deleteTime": fake.Timestamp(c.Now), "expireTime": fake.Timestamp(c.Now.AddDate(0, 0, 30))}
}

// deleteOffspring deletes a revision or an execution.
func deleteOffspring(c *api.Call) (any, error) {
	r, err := findDeletable(c)
	if err != nil {
		return nil, err
	}
	return lro.Conclude(c, store.Effect{Remove: true}, obj.With(r.Body, deletionTimes(c)))
}

func findDeletable(c *api.Call) (*store.Record, error) {
	r, err := c.Find(c.Path)
	if err != nil {
		return nil, err
	}
	if owner := c.Lookup(respath.Owner(c.Path)); owner != nil && respath.Collection(c.Path) == revisions {
		if owner.Body["latestCreatedRevision"] == c.Path {
			return nil, apierr.New(apierr.Precondition, "The latest created Revision \"%s\" cannot be directly deleted.", respath.Last(c.Path))
		}
		for _, target := range obj.Children(owner.Body, splitField(respath.Owner(c.Path))) {
			if cmp.Or(obj.Text(target, "revision"), respath.Last(obj.Text(owner.Body, "latestReadyRevision"))) == respath.Last(c.Path) {
				return nil, apierr.New(apierr.Precondition, "Revision \"%s\" cannot be directly deleted because it is actively serving.", respath.Last(c.Path))
			}
		}
	}
	return r, generic.CheckVersion(c, nil, r.Body)
}
