package sandbox

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/google/uuid"
)

// Cloud Run's resources are kept in the shape of v2, with the labels and annotations that only v1 shows
// among the others. knative.go translates to and from v1.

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
	return capitalised(strings.TrimSuffix(collection, "s"))
}

func collectionOf(path string) string { return lastSegment(parentPath(path)) }

func runBehaviour(writes *quota) *behaviour {
	region := regexp.MustCompile(`^[a-z]+-[a-z]+[0-9]+$`)
	return &behaviour{
		optional: []string{"maxRetries", "manualInstanceCount", "gpuZonalRedundancyDisabled"},
		admit: func(c *call) error {
			if err := admitRunHost(c); err != nil {
				return err
			}
			if location := c.location(); location != "" && location != "-" && !region.MatchString(location) {
				return failure(codeDenied, "Location %s is not found or access is unauthorized.", location)
			}
			return writes.charge(c)
		},
		missing: func(c *call, path string) error {
			kind := strings.NewReplacer("POOL", "_POOL", "MAPPING", "_MAPPING").Replace(strings.ToUpper(runKind(collectionOf(path))))
			return failure(codeNotFound, "Resource '%s' of kind '%s' in region '%s' in project '%s' does not exist.",
				lastSegment(path), kind, c.location(), c.project())
		},
		exists: func(_ *call, path string) error {
			return failure(codeExists, "Resource '%s' already exists.", lastSegment(path))
		},
		view:          func(_ *call, body object) object { return publicView(body) },
		viewOperation: viewRunOperation,
		handler: func(a *api, r *route) handler {
			if a.doc.Version == "v1" {
				return knativeHandler(r)
			}
			return runHandler(r)
		},
	}
}

// admitRunHost applies the rules on hosts, and respells v1's paths as v2's.
func admitRunHost(c *call) error {
	if c.api.doc.Version == "v1" {
		everywhere := c.route.Name == "list" && (c.location() == "-" || lastSegment(c.path) == "locations")
		// gcloud reads and writes policies on the global host.
		if c.region == "" && !everywhere && !strings.Contains(c.route.Name, "Iam") {
			return invalid("This method needs a regional endpoint, such as https://us-central1-%s.", c.api.service)
		}
		if rest, ok := strings.CutPrefix(c.path, "namespaces/"); ok {
			project, rest, _ := strings.Cut(rest, "/")
			c.path = "projects/" + c.store.projectID(project) + "/locations/" + c.region + "/" + rest
		}
		c.path = strings.Replace(c.path, c.location()+"/workerpools", c.location()+"/"+workerPools, 1)
	} else if c.location() == "-" {
		return invalid("The location must be a region: '-' is not supported.")
	}
	if location := c.location(); c.region != "" && location != "" && location != c.region {
		return invalid("The location '%s' does not match the endpoint's region '%s'.", location, c.region)
	}
	return nil
}

// quota limits the writes in each project and region. The store's lock guards it.
type quota struct {
	perMinute int
	windows   map[string]*quotaWindow
}

// newQuota returns a quota of so many writes a minute. Zero means no limit.
func newQuota(perMinute int) *quota {
	return &quota{perMinute: perMinute, windows: map[string]*quotaWindow{}}
}

type quotaWindow struct {
	start  time.Time
	writes int
}

func (q *quota) charge(c *call) error {
	if q.perMinute == 0 || !c.route.writes {
		return nil
	}
	key := c.project() + "/" + c.location()
	window := q.windows[key]
	if window == nil || c.now.Sub(window.start) >= time.Minute {
		window = &quotaWindow{start: c.now}
		q.windows[key] = window
	}
	window.writes++
	if window.writes <= q.perMinute {
		return nil
	}
	number := numberOfProject(c.project())
	err := failure(codeExhausted, "Quota exceeded for quota metric 'Write requests' and limit 'Write requests per minute per region' "+
		"of service '%s' for consumer 'project_number:%s'.", c.api.service, number)
	err.details = errorInfo("RATE_LIMIT_EXCEEDED", object{
		"consumer": "projects/" + number, "service": c.api.service, "quota_location": c.location(),
		"quota_metric": c.api.service + "/write_regional", "quota_limit_value": fmt.Sprint(q.perMinute),
	})
	return err
}

func runHandler(r *route) handler {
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
func getRunResource(c *call) (any, error) {
	r, err := c.find(c.path)
	if err != nil {
		return nil, err
	}
	return r.encode(publicView)
}

func isReservedKey(key string) bool {
	return hasAnyPrefix(key, "run.googleapis.com/", "cloud.googleapis.com/", "serving.knative.dev/", "autoscaling.knative.dev/")
}

// publicView hides the labels and annotations that only v1 shows.
func publicView(body object) object {
	view := with(body, nil)
	for _, field := range [...]string{"labels", "annotations"} {
		delete(view, field)
		for key, value := range child(body, field) {
			if !isReservedKey(key) {
				assign(view, value, field, key)
			}
		}
	}
	if template := child(body, "template"); template != nil {
		view["template"] = publicView(template)
	}
	return view
}

func refuseReservedKeys(body object) error {
	for _, holder := range [...]object{body, child(body, "template")} {
		for _, field := range [...]string{"labels", "annotations"} {
			for key := range child(holder, field) {
				if isReservedKey(key) {
					return invalid("%s: system %s are not supported in Cloud Run API v2: %s", field, field, key)
				}
			}
		}
	}
	return nil
}

func createWorkload(c *call) (any, error) {
	id := cmp.Or(c.query.Get(strings.TrimSuffix(lastSegment(c.path), "s")+"Id"), letters(digest(uuid.NewString()), 12))
	c = c.at(c.path + "/" + oneSegment(id))
	if c.lookup(c.path) != nil {
		return nil, c.alreadyExists(c.path)
	}
	return c.writeV2(c.body, nil)
}

func patchWorkload(c *call) (any, error) {
	old, err := c.find(c.path)
	if err != nil && c.query.Get("allowMissing") == "true" {
		return c.writeV2(c.body, nil)
	}
	if err != nil {
		return nil, err
	}
	if err := c.checkVersion(c.body, old.Body); err != nil {
		return nil, err
	}
	next := c.body
	if mask := c.mask(); mask != "" && mask != "*" {
		if next, err = masked(old.Body, c.body, mask, c.resourceSchema()); err != nil {
			return nil, err
		}
	}
	return c.writeV2(next, old)
}

func (c *call) writeV2(next object, old *record) (any, error) {
	if err := refuseReservedKeys(c.body); err != nil {
		return nil, err
	}
	_, operation, err := c.writeWorkload(c.settable(next, c.resourceSchema()), old)
	return operation, err
}

// writeWorkload creates or replaces the service, job or worker pool at c.path. It takes ownership of spec.
func (c *call) writeWorkload(spec object, old *record) (written *record, operation object, err error) {
	if old == nil {
		if err := c.checkNewName(); err != nil {
			return nil, nil, err
		}
		old = &record{}
	}
	if old.Body["deleteTime"] != nil {
		return nil, nil, failure(codeAborted, "Resource '%s' is being deleted.", lastSegment(c.path))
	}
	if err := c.completeWorkload(spec, old.Body); err != nil {
		return nil, nil, err
	}
	written = old.edited(func(r *record) {
		r.Body = c.nextGeneration(spec, old.Body)
		r.Notes = with(r.Notes, object{"operation": uuid.NewString()})
	})
	if collectionOf(c.path) == jobs {
		written.Notes["denial"] = c.secretDenial(written.Body)
	} else if err := c.reviseTemplate(written, old); err != nil {
		return nil, nil, err
	}
	c.save(written, written.Body)
	return written, c.startRollout(written, false), nil
}

func (c *call) checkNewName() error {
	id, longest := lastSegment(c.path), 49
	if collectionOf(c.path) == jobs {
		longest = 63
	}
	if !isLabel(id, longest) {
		return invalid("Violation in %s id %q: only lowercase, digits, and hyphens; must begin with letter, and cannot end with hyphen; "+
			"must be less than %d characters.", runKind(collectionOf(c.path)), plainPath(id), longest+1)
	}
	return c.checkNameFree()
}

// checkNameFree refuses a name whose v1 delete has yet to finish, although reads no longer find it.
func (c *call) checkNameFree() error {
	if r := c.store.get(c.path); r != nil && (r.Body != nil || r.BusyUntil.After(c.now)) {
		return c.alreadyExists(c.path)
	}
	return nil
}

// nextGeneration adds what the server sets to a spec. The status stays that of the last generation.
func (c *call) nextGeneration(spec, old object) object {
	body := with(spec, pick(old, "uid", "createTime", "creator", "observedGeneration", "conditions", "uri", "urls",
		"latestCreatedRevision", "latestReadyRevision", "trafficStatuses", "instanceSplitStatuses", "executionCount", "latestCreatedExecution"))
	fill(body, object{"uid": uuid.NewString(), "createTime": timestamp(c.now), "creator": caller})
	switch {
	case old != nil:
	case collectionOf(c.path) == services:
		body["urls"] = []any{fmt.Sprintf("https://%s-%s.%s.run.app", lastSegment(c.path), c.store.projectNumber(c.project()), c.location())}
	case collectionOf(c.path) == jobs:
		body["latestCreatedExecution"] = object{}
	}
	return with(body, object{
		"name": c.path, "generation": fmt.Sprint(integer(old, "generation") + 1), "updateTime": timestamp(c.now),
		"lastModifier": caller, "reconciling": true, "etag": runTag(c.path),
		"terminalCondition": with(pick(child(old, "terminalCondition"), "type", "lastTransitionTime"), object{"state": "CONDITION_PENDING"}),
	})
}

func runTag(path string) string {
	return `"` + strings.TrimRight(newTag(), "=") + "/" + base64.RawURLEncoding.EncodeToString([]byte(path)) + `"`
}

func deleteWorkload(c *call) (any, error) {
	old, err := c.find(c.path)
	if err != nil {
		return nil, err
	}
	if err := c.checkVersion(nil, old.Body); err != nil {
		return nil, err
	}
	doomed := old.edited(func(r *record) {
		r.Body = with(c.nextGeneration(old.Body, old.Body), c.deletionTimes())
		r.Notes = with(r.Notes, object{"operation": uuid.NewString()})
	})
	c.save(doomed, doomed.Body)
	return c.startRollout(doomed, true), nil
}

func (c *call) deletionTimes() object {
	return object{"deleteTime": timestamp(c.now), "expireTime": timestamp(c.now.AddDate(0, 0, 30))}
}

// deleteOffspring deletes a revision or an execution.
func deleteOffspring(c *call) (any, error) {
	r, err := c.findDeletable()
	if err != nil {
		return nil, err
	}
	return c.conclude(effect{Remove: true}, with(r.Body, c.deletionTimes()))
}

func (c *call) findDeletable() (*record, error) {
	r, err := c.find(c.path)
	if err != nil {
		return nil, err
	}
	if owner := c.lookup(ownerPath(c.path)); owner != nil && collectionOf(c.path) == revisions {
		if owner.Body["latestCreatedRevision"] == c.path {
			return nil, failure(codePrecondition, "The latest created Revision \"%s\" cannot be directly deleted.", lastSegment(c.path))
		}
		for _, target := range children(owner.Body, splitField(ownerPath(c.path))) {
			if cmp.Or(text(target, "revision"), lastSegment(text(owner.Body, "latestReadyRevision"))) == lastSegment(c.path) {
				return nil, failure(codePrecondition, "Revision \"%s\" cannot be directly deleted because it is actively serving.", lastSegment(c.path))
			}
		}
	}
	return r, c.checkVersion(nil, r.Body)
}
