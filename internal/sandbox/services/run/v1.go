package run

import (
	"cmp"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fake"
	"github.com/dm-gateway/gateway/internal/sandbox/generic"
	"github.com/dm-gateway/gateway/internal/sandbox/lro"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

func knativeHandler(r *api.Route) api.Handler {
	collection := r.Collection.Name[strings.LastIndexByte(r.Collection.Name, '.')+1:]
	if collection == "locations" {
		return listRegions
	}
	if !slices.Contains([]string{services, jobs, "workerpools", revisions, executions, domainMappings}, collection) {
		return nil
	}
	h := map[string]api.Handler{
		"create": createKnative, "get": getKnative, "list": listKnative, "delete": deleteKnative,
		"replaceService": replaceKnative, "replaceJob": replaceKnative, "replaceWorkerPool": replaceKnative,
		"run": runKnative, "cancel": cancelKnative,
	}[r.Name]
	if h == nil || r.Name == "list" || collection != revisions && collection != executions {
		return h
	}
	// v1 names a revision or an execution without its owner.
	return func(c *api.Call) (any, error) {
		for _, found := range offspring(c, respath.Parent(c.Path)) {
			if respath.Last(found.Path) == respath.Last(c.Path) {
				return h(c.At(found.Path))
			}
		}
		return nil, c.Missing(c.Path)
	}
}

// listRegions names a few of Cloud Run's regions. Calls may name any other.
func listRegions(c *api.Call) (any, error) {
	return generic.LocationList(c, []string{"asia-east1", "asia-northeast1", "europe-west1", "europe-west4", "us-central1", "us-east1", "us-east4", "us-west1"}), nil
}

// offspring returns a location's revisions or executions.
func offspring(c *api.Call, collection string) (found []store.Entry) {
	for _, owners := range [...]string{jobs, services, workerPools} {
		found = append(found, c.Store.Members(respath.Parent(collection)+"/"+owners+"/-/"+respath.Last(collection))...)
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
func viewRunOperation(c *api.Call, op *store.Operation) obj.Map {
	body := obj.Child(op.Answer, "metadata")
	if c.API.Doc.Version != "v1" || body["name"] == nil {
		return op.Answer
	}
	r := c.Store.Resource(op.TargetPath())
	if r == nil || r.Body["etag"] != body["etag"] {
		r = &store.Record{Body: body, Notes: obj.Map{"status": knativeStatus(body)}}
	}
	resource := obj.With(toKnative(r), c.TypeURL(runKind(respath.Collection(op.Target))))
	answer := obj.With(op.Answer, obj.Map{"metadata": resource})
	if answer["response"] != nil {
		answer["response"] = resource
	}
	return answer
}

func getKnative(c *api.Call) (any, error) {
	r, err := c.Find(c.Path)
	if err != nil {
		return nil, err
	}
	return toKnative(r), nil
}

func listKnative(c *api.Call) (any, error) {
	collection, entries := respath.Last(c.Path), c.Store.Members(c.Path)
	if collection == revisions || collection == executions {
		entries = offspring(c, c.Path)
	}
	if selector := c.Query.Get("labelSelector"); selector != "" {
		entries = slices.DeleteFunc(entries, func(e store.Entry) bool {
			return !selects(selector, obj.Child(toKnative(e.Record), "metadata", "labels"))
		})
	}
	page, err := c.Page(entries, toKnative)
	if err != nil {
		return nil, err
	}
	if c.Region != "" {
		obj.Ensure(page, "metadata") // gcloud reads its continue token unasked
	}
	return obj.With(page, obj.Map{"apiVersion": apiVersionOf(collection), "kind": runKind(collection) + "List"}), nil
}

// selects understands a label selector's KEY, KEY=VALUE and KEY!=VALUE.
func selects(selector string, labels obj.Map) bool {
	for term := range strings.SplitSeq(strings.ReplaceAll(selector, " ", ""), ",") {
		key, value, compares := strings.Cut(term, "=")
		key, negated := strings.CutSuffix(key, "!")
		if compares && (labels[key] == strings.TrimPrefix(value, "=")) == negated || !compares && labels[key] == nil {
			return false
		}
	}
	return true
}

// checkEnvelope checks what a Knative body says about itself against the call. c.Path is the resource's.
func checkEnvelope(c *api.Call) error {
	collection, namespace := respath.Collection(c.Path), obj.Text(c.Body, "metadata", "namespace")
	switch version, kind := obj.Text(c.Body, "apiVersion"), obj.Text(c.Body, "kind"); {
	case c.Query.Get("dryRun") != "" && c.Query.Get("dryRun") != "all":
		return apierr.Invalid("dryRun: the only supported value is 'all'.")
	case version != apiVersionOf(collection):
		return apierr.Invalid("apiVersion: must be '%s', not '%s'.", apiVersionOf(collection), version)
	case kind != runKind(collection):
		return apierr.Invalid("kind: must be '%s', not '%s'.", runKind(collection), kind)
	case respath.Last(c.Path) == "" || respath.Escape(obj.Text(c.Body, "metadata", "name")) != respath.Last(c.Path):
		return apierr.Invalid("metadata.name: is required, and must match the name in the request's path.")
	case namespace != "" && fake.ProjectNumber(namespace) != fake.ProjectNumber(c.Project()):
		return apierr.Invalid("metadata.namespace: '%s' does not match the project in the request's path.", namespace)
	}
	return nil
}

func createKnative(c *api.Call) (any, error) {
	c = c.At(c.Path + "/" + respath.Escape(obj.Text(c.Body, "metadata", "name")))
	if err := checkEnvelope(c); err != nil {
		return nil, err
	}
	if respath.Collection(c.Path) == domainMappings {
		return createDomainMapping(c)
	}
	return writeKnative(c, nil)
}

func replaceKnative(c *api.Call) (any, error) {
	if err := checkEnvelope(c); err != nil {
		return nil, err
	}
	old, err := c.Find(c.Path)
	if err != nil {
		return nil, err
	}
	if given := obj.Text(c.Body, "metadata", "resourceVersion"); given != "" && given != resourceVersion(old) {
		return nil, apierr.New(apierr.Aborted, "Conflict for resource '%s': version '%s' was specified but current version is '%s'.",
			respath.Last(c.Path), given, resourceVersion(old))
	}
	return writeKnative(c, old)
}

func resourceVersion(r *store.Record) string {
	return strings.TrimRight(fake.Tag(fake.Digest([]any{r.Body["etag"], r.Body["reconciling"]})), "=")
}

func writeKnative(c *api.Call, old *store.Record) (any, error) {
	spec, err := fromKnative(generic.Settable(c, c.Body, c.RequestSchema()), c.Path)
	if err != nil {
		return nil, err
	}
	if respath.Collection(c.Path) == services && old == nil {
		obj.Fill(spec, obj.Map{"template": obj.Map{"scaling": obj.Map{"maxInstanceCount": obj.Number(100)}}})
		if containers := obj.Children(spec, "template", "containers"); len(containers) > 0 && containers[0]["startupProbe"] == nil {
			obj.Assign(spec, "Default", "template", "labels", runPrefix+"startupProbeType")
		}
	}
	written, _, err := writeWorkload(c, spec, old)
	if err != nil {
		return nil, err
	}
	return toKnative(written), nil
}

// deleteKnative hides the resource at once. Its name stays taken until the rollout time has passed.
func deleteKnative(c *api.Call) (any, error) {
	r, err := findDeletable(c)
	if err != nil {
		return nil, err
	}
	if !c.ValidateOnly() {
		c.Store.Remove(c.Path)
		c.Store.Edit(c.Path, func(r *store.Record) { r.BusyUntil = c.Now.Add(c.Timing.Rollout) })
	}
	return obj.Map{"status": "Success", "reason": uuid.NewString(), "details": obj.Map{
		"group": "v1", "kind": strings.ToLower(runKind(respath.Collection(c.Path))), "name": respath.Last(c.Path), "uid": r.Body["uid"],
	}}, nil
}

func runKnative(c *api.Call) (any, error) {
	if seconds := obj.Text(c.Body, "overrides", "timeoutSeconds"); seconds != "" {
		obj.Assign(c.Body, seconds+"s", "overrides", "timeout")
	}
	execution, _, err := startExecution(c)
	if err != nil {
		return nil, err
	}
	return toKnative(execution), nil
}

func cancelKnative(c *api.Call) (any, error) {
	body, err := cancel(c)
	if err != nil {
		return nil, err
	}
	return toKnative(&store.Record{Body: body}), nil
}

// createDomainMapping makes a mapping that rests waiting for its certificate, as one does until DNS is set.
func createDomainMapping(c *api.Call) (any, error) {
	sent := generic.Settable(c, c.Body, c.RequestSchema())
	domain, route := respath.Last(c.Path), obj.Text(sent, "spec", "routeName")
	if !strings.Contains(domain, ".") || strings.Trim(domain, "abcdefghijklmnopqrstuvwxyz0123456789-.") != "" || route == "" {
		return nil, apierr.Invalid("A domain mapping needs a domain as metadata.name, and spec.routeName.")
	}
	if err := checkNameFree(c); err != nil {
		return nil, err
	}
	body := obj.With(obj.Pick(obj.Child(sent, "metadata"), "labels", "annotations"), offspringFields(c, c.Path, nil))
	body["spec"] = obj.With(obj.Child(sent, "spec"), obj.Map{"certificateMode": cmp.Or(obj.Text(sent, "spec", "certificateMode"), "AUTOMATIC")})
	c.Save(nil, body)
	lro.Later(c, c.Path, obj.Map{"reconciling": nil, "status": domainStatus(c, domain, route)})
	return toKnative(&store.Record{Body: body}), nil
}

func domainStatus(c *api.Call, domain, route string) obj.Map {
	condition := func(kind, status, reason, message string) obj.Map {
		return obj.With(obj.Map{"type": kind, "status": status, "lastTransitionTime": lro.EndTime(c)}, obj.Map{"reason": obj.NilIfEmpty(reason), "message": obj.NilIfEmpty(message)})
	}
	status := obj.Map{"observedGeneration": obj.Number(1)}
	if c.Lookup(respath.Owner(c.Path)+"/services/"+route) == nil {
		return obj.With(status, obj.Map{"conditions": []any{condition("Ready", "False", "RouteMissing", "Route "+route+" does not exist.")}})
	}
	const waiting = "Waiting for certificate provisioning. You must configure your DNS records for certificate issuance to begin."
	host, _, _ := strings.Cut(domain, ".")
	return obj.With(status, obj.Map{
		"mappedRouteName": route,
		"resourceRecords": []any{obj.Map{"name": host, "type": "CNAME", "rrdata": "ghs.googlehosted.com."}},
		"conditions": []any{
			condition("Ready", "Unknown", "CertificatePending", waiting),
			condition("CertificateProvisioned", "Unknown", "CertificatePending", waiting),
			condition("DomainRoutable", "True", "", ""),
		},
	})
}
