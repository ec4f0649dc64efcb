package sandbox

import (
	"cmp"
	"slices"
	"strings"

	"github.com/google/uuid"
)

func knativeHandler(r *route) handler {
	collection := r.Collection.Name[strings.LastIndexByte(r.Collection.Name, '.')+1:]
	if collection == "locations" {
		return listRegions
	}
	if !slices.Contains([]string{services, jobs, "workerpools", revisions, executions, domainMappings}, collection) {
		return nil
	}
	h := map[string]handler{
		"create": createKnative, "get": getKnative, "list": listKnative, "delete": deleteKnative,
		"replaceService": replaceKnative, "replaceJob": replaceKnative, "replaceWorkerPool": replaceKnative,
		"run": runKnative, "cancel": cancelKnative,
	}[r.Name]
	if h == nil || r.Name == "list" || collection != revisions && collection != executions {
		return h
	}
	// v1 names a revision or an execution without its owner.
	return func(c *call) (any, error) {
		for _, found := range c.offspring(parentPath(c.path)) {
			if lastSegment(found.path) == lastSegment(c.path) {
				return h(c.at(found.path))
			}
		}
		return nil, c.missing(c.path)
	}
}

// listRegions names a few of Cloud Run's regions. Calls may name any other.
func listRegions(c *call) (any, error) {
	return locationList(c, []string{"asia-east1", "asia-northeast1", "europe-west1", "europe-west4", "us-central1", "us-east1", "us-east4", "us-west1"}), nil
}

// offspring returns a location's revisions or executions.
func (c *call) offspring(collection string) (found []entry) {
	for _, owners := range [...]string{jobs, services, workerPools} {
		found = append(found, c.store.members(parentPath(collection)+"/"+owners+"/-/"+lastSegment(collection))...)
	}
	return found
}

func apiVersionOf(collection string) string {
	switch collection {
	case services, revisions:
		return "serving.knative.dev/v1"
	case domainMappings:
		return "domains.cloudrun.com/v1"
	}
	return "run.googleapis.com/v1"
}

// viewRunOperation shows v1's callers an operation's resource in v1's shape. gcloud waits for a deploy this way.
func viewRunOperation(c *call, op *operation) object {
	body := child(op.Answer, "metadata")
	if c.api.doc.Version != "v1" || body["name"] == nil {
		return op.Answer
	}
	r := c.store.resource(op.targetPath())
	if r == nil || r.Body["etag"] != body["etag"] {
		r = &record{Body: body, Notes: object{"status": knativeStatus(body)}}
	}
	resource := with(toKnative(r), c.typeURL(runKind(collectionOf(op.Target))))
	answer := with(op.Answer, object{"metadata": resource})
	if answer["response"] != nil {
		answer["response"] = resource
	}
	return answer
}

func getKnative(c *call) (any, error) {
	r, err := c.find(c.path)
	if err != nil {
		return nil, err
	}
	return toKnative(r), nil
}

func listKnative(c *call) (any, error) {
	collection, entries := lastSegment(c.path), c.store.members(c.path)
	if collection == revisions || collection == executions {
		entries = c.offspring(c.path)
	}
	if selector := c.query.Get("labelSelector"); selector != "" {
		entries = slices.DeleteFunc(entries, func(e entry) bool {
			return !selects(selector, child(toKnative(e.record), "metadata", "labels"))
		})
	}
	page, err := c.page(entries, toKnative)
	if err != nil {
		return nil, err
	}
	if c.region != "" {
		ensure(page, "metadata") // gcloud reads its continue token unasked
	}
	return with(page, object{"apiVersion": apiVersionOf(collection), "kind": runKind(collection) + "List"}), nil
}

// selects understands a label selector's KEY, KEY=VALUE and KEY!=VALUE.
func selects(selector string, labels object) bool {
	for term := range strings.SplitSeq(strings.ReplaceAll(selector, " ", ""), ",") {
		key, value, compares := strings.Cut(term, "=")
		key, negated := strings.CutSuffix(key, "!")
		if compares && (labels[key] == strings.TrimPrefix(value, "=")) == negated || !compares && labels[key] == nil {
			return false
		}
	}
	return true
}

// checkEnvelope checks what a Knative body says about itself against the call. c.path is the resource's.
func (c *call) checkEnvelope() error {
	collection, namespace := collectionOf(c.path), text(c.body, "metadata", "namespace")
	switch version, kind := text(c.body, "apiVersion"), text(c.body, "kind"); {
	case c.query.Get("dryRun") != "" && c.query.Get("dryRun") != "all":
		return invalid("dryRun: the only supported value is 'all'.")
	case version != apiVersionOf(collection):
		return invalid("apiVersion: must be '%s', not '%s'.", apiVersionOf(collection), version)
	case kind != runKind(collection):
		return invalid("kind: must be '%s', not '%s'.", runKind(collection), kind)
	case lastSegment(c.path) == "" || oneSegment(text(c.body, "metadata", "name")) != lastSegment(c.path):
		return invalid("metadata.name: is required, and must match the name in the request's path.")
	case namespace != "" && numberOfProject(namespace) != numberOfProject(c.project()):
		return invalid("metadata.namespace: '%s' does not match the project in the request's path.", namespace)
	}
	return nil
}

func createKnative(c *call) (any, error) {
	c = c.at(c.path + "/" + oneSegment(text(c.body, "metadata", "name")))
	if err := c.checkEnvelope(); err != nil {
		return nil, err
	}
	if collectionOf(c.path) == domainMappings {
		return createDomainMapping(c)
	}
	return c.writeKnative(nil)
}

func replaceKnative(c *call) (any, error) {
	if err := c.checkEnvelope(); err != nil {
		return nil, err
	}
	old, err := c.find(c.path)
	if err != nil {
		return nil, err
	}
	if given := text(c.body, "metadata", "resourceVersion"); given != "" && given != resourceVersion(old) {
		return nil, failure(codeAborted, "Conflict for resource '%s': version '%s' was specified but current version is '%s'.",
			lastSegment(c.path), given, resourceVersion(old))
	}
	return c.writeKnative(old)
}

func resourceVersion(r *record) string {
	return strings.TrimRight(tag(digest([]any{r.Body["etag"], r.Body["reconciling"]})), "=")
}

func (c *call) writeKnative(old *record) (any, error) {
	spec, err := fromKnative(c.settable(c.body, c.requestSchema()), c.path)
	if err != nil {
		return nil, err
	}
	if collectionOf(c.path) == services && old == nil {
		fill(spec, object{"template": object{"scaling": object{"maxInstanceCount": number(100)}}})
		if containers := children(spec, "template", "containers"); len(containers) > 0 && containers[0]["startupProbe"] == nil {
			assign(spec, "Default", "template", "labels", runPrefix+"startupProbeType")
		}
	}
	written, _, err := c.writeWorkload(spec, old)
	if err != nil {
		return nil, err
	}
	return toKnative(written), nil
}

// deleteKnative hides the resource at once. Its name stays taken until the rollout time has passed.
func deleteKnative(c *call) (any, error) {
	r, err := c.findDeletable()
	if err != nil {
		return nil, err
	}
	if !c.validateOnly() {
		c.store.remove(c.path)
		c.store.edit(c.path, func(r *record) { r.BusyUntil = c.now.Add(c.timing.Rollout) })
	}
	return object{"status": "Success", "reason": uuid.NewString(), "details": object{
		"group": "v1", "kind": strings.ToLower(runKind(collectionOf(c.path))), "name": lastSegment(c.path), "uid": r.Body["uid"],
	}}, nil
}

func runKnative(c *call) (any, error) {
	if seconds := text(c.body, "overrides", "timeoutSeconds"); seconds != "" {
		assign(c.body, seconds+"s", "overrides", "timeout")
	}
	execution, _, err := c.startExecution()
	if err != nil {
		return nil, err
	}
	return toKnative(execution), nil
}

func cancelKnative(c *call) (any, error) {
	body, err := c.cancel()
	if err != nil {
		return nil, err
	}
	return toKnative(&record{Body: body}), nil
}

// createDomainMapping makes a mapping that rests waiting for its certificate, as one does until DNS is set.
func createDomainMapping(c *call) (any, error) {
	sent := c.settable(c.body, c.requestSchema())
	domain, route := lastSegment(c.path), text(sent, "spec", "routeName")
	if !strings.Contains(domain, ".") || strings.Trim(domain, "abcdefghijklmnopqrstuvwxyz0123456789-.") != "" || route == "" {
		return nil, invalid("A domain mapping needs a domain as metadata.name, and spec.routeName.")
	}
	if err := c.checkNameFree(); err != nil {
		return nil, err
	}
	body := with(pick(child(sent, "metadata"), "labels", "annotations"), c.offspringFields(c.path, nil))
	body["spec"] = with(child(sent, "spec"), object{"certificateMode": cmp.Or(text(sent, "spec", "certificateMode"), "AUTOMATIC")})
	c.save(nil, body)
	c.later(c.path, object{"reconciling": nil, "status": c.domainStatus(domain, route)})
	return toKnative(&record{Body: body}), nil
}

func (c *call) domainStatus(domain, route string) object {
	condition := func(kind, status, reason, message string) object {
		return with(object{"type": kind, "status": status, "lastTransitionTime": c.endTime()}, object{"reason": nilIfEmpty(reason), "message": nilIfEmpty(message)})
	}
	status := object{"observedGeneration": number(1)}
	if c.lookup(ownerPath(c.path)+"/services/"+route) == nil {
		return with(status, object{"conditions": []any{condition("Ready", "False", "RouteMissing", "Route "+route+" does not exist.")}})
	}
	const waiting = "Waiting for certificate provisioning. You must configure your DNS records for certificate issuance to begin."
	host, _, _ := strings.Cut(domain, ".")
	return with(status, object{
		"mappedRouteName": route,
		"resourceRecords": []any{object{"name": host, "type": "CNAME", "rrdata": "ghs.googlehosted.com."}},
		"conditions": []any{
			condition("Ready", "Unknown", "CertificatePending", waiting),
			condition("CertificateProvisioned", "Unknown", "CertificatePending", waiting),
			condition("DomainRoutable", "True", "", ""),
		},
	})
}
