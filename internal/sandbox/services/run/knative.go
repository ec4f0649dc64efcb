package run

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fake"
	"github.com/dm-gateway/gateway/internal/sandbox/ident"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

const runPrefix = "run.googleapis.com/"

// layout says where v1 and v2 keep the same things in one kind of resource.
type layout struct {
	meta1, meta2 []string // the template's labels and annotations
	task1, task2 []string // its containers and volumes
	links        []link
}

func fieldPath(dotted string, more ...string) []string {
	return append(strings.FieldsFunc(dotted, func(r rune) bool { return r == '.' }), more...)
}

func layoutOf(collection string) layout {
	l := layout{meta1: fieldPath("spec.template.metadata"), meta2: fieldPath("template"), task1: fieldPath("spec.template.spec"), task2: fieldPath("template")}
	switch collection {
	case jobs:
		l.task1, l.task2 = fieldPath("spec.template.spec.template.spec"), fieldPath("template.template")
		l.links = []link{
			{fieldPath("spec.template.spec.taskCount"), fieldPath("template.taskCount"), asIs()},
			{fieldPath("spec.template.spec.parallelism"), fieldPath("template.parallelism"), asIs()},
		}
	case executions:
		l.meta1, l.meta2 = fieldPath("metadata"), nil
		l.links = []link{{fieldPath("spec.taskCount"), fieldPath("taskCount"), asIs()}, {fieldPath("spec.parallelism"), fieldPath("parallelism"), asIs()}}
	case revisions:
		l = layout{meta1: fieldPath("metadata"), task1: fieldPath("spec")}
	case domainMappings:
		return layout{links: []link{{fieldPath("spec"), fieldPath("spec"), asIs()}}}
	default:
		l.links = []link{{fieldPath("spec.template.metadata.name"), fieldPath("template.revision"), asIs()}}
	}
	l.links = slices.Concat(l.links, resourceLinks(), l.templateLinks(collection))
	return l
}

// toKnative shows a stored resource as v1 does.
func toKnative(r *store.Record) obj.Map {
	body := obj.Clone(r.Body)
	path := obj.Text(body, "name")
	collection, namespace := respath.Collection(path), fake.ProjectNumber(respath.After(path, "projects"))
	l := layoutOf(collection)
	result := obj.Map{"apiVersion": apiVersionOf(collection), "kind": runKind(collection), "metadata": obj.With(obj.Pick(body, "uid", "labels", "annotations"), obj.Map{
		"name": respath.Last(path), "namespace": namespace, "generation": obj.Number(obj.Int(body, "generation")),
		"resourceVersion": resourceVersion(r), "creationTimestamp": body["createTime"], "deletionTimestamp": body["deleteTime"],
		"selfLink": "/apis/" + apiVersionOf(collection) + "/namespaces/" + namespace + "/" + strings.ToLower(collection) + "/" + respath.Last(path),
	})}
	if l.meta2 != nil {
		maps.Copy(obj.Ensure(result, l.meta1...), obj.Pick(obj.Child(body, l.meta2...), "labels", "annotations"))
	}
	for _, k := range l.links {
		if value := obj.At(body, k.v2...); value != nil {
			obj.Assign(result, k.toV1(value), k.v1...)
		}
	}
	if l.task1 != nil {
		taskToKnative(obj.Child(body, l.task2...), obj.Ensure(result, l.task1...), obj.Ensure(result, l.meta1...), collection)
	}
	if body[splitField(path)] != nil {
		obj.Assign(result, splitToKnative(obj.Children(body, splitField(path)), ""), "spec", splitField(path))
	}
	obj.Fill(obj.Child(result, "metadata"), serverMetadata(r))
	result["status"] = currentKnativeStatus(r)
	return result
}

// serverMetadata returns the labels and annotations that v1 adds to a resource.
func serverMetadata(r *store.Record) obj.Map {
	path := obj.Text(r.Body, "name")
	labels := obj.Map{"cloud.googleapis.com/location": respath.After(path, "locations")}
	annotations := obj.Map{runPrefix + "operation-id": r.Notes["operation"]}
	authors := "serving.knative.dev/"
	switch respath.Collection(path) {
	case services:
		annotations[runPrefix+"ingress-status"] = ingressCodec().toV1(r.Body["ingress"])
		annotations[runPrefix+"urls"] = asJSON().toV1(r.Body["urls"])
	case jobs:
		authors, labels[runPrefix+"lastUpdatedTime"] = runPrefix, r.Body["updateTime"]
	case executions:
		authors, labels[runPrefix+"job"] = runPrefix, r.Body["job"]
	case revisions:
		owner := map[string]string{services: "serving.knative.dev/service", workerPools: runPrefix + "workerPool"}[respath.Collection(respath.Owner(path))]
		labels[owner] = respath.Last(respath.Owner(path))
	}
	annotations[authors+"creator"], annotations[authors+"lastModifier"] = fake.Caller, fake.Caller
	return obj.Map{"labels": labels, "annotations": annotations}
}

// fromKnative returns the spec that a v1 body asks for. It takes ownership of the body.
func fromKnative(body obj.Map, path string) (obj.Map, error) {
	collection, spec := respath.Collection(path), obj.Map{}
	l := layoutOf(collection)
	for _, k := range l.links {
		if value := obj.At(body, k.v1...); value != nil {
			converted, ok := k.toV2(value)
			if !ok {
				return nil, apierr.Invalid("%s: %q is not a valid value.", strings.Join(k.v1, "."), obj.Text(value))
			}
			obj.Assign(spec, converted, k.v2...)
			obj.Assign(body, nil, k.v1...)
		}
	}
	for field, added := range serverMetadata(&store.Record{Body: obj.Map{"name": path}}) {
		for key := range obj.Child(added) {
			obj.Assign(body, nil, "metadata", field, key)
		}
	}
	taskFromKnative(obj.Child(body, l.task1...), obj.Ensure(spec, l.task2...), obj.Ensure(body, l.meta1...), collection)
	for _, field := range [...]string{"labels", "annotations"} {
		for key, value := range obj.Child(body, "metadata", field) {
			obj.Assign(spec, value, field, key)
		}
		for key, value := range obj.Child(obj.Child(body, l.meta1...), field) {
			obj.Assign(obj.Ensure(spec, l.meta2...), value, field, key)
		}
	}
	for _, target := range obj.Children(body, "spec", splitField(path)) {
		kind := "REVISION"
		if target["latestRevision"] == true || target["revisionName"] == nil {
			kind = "LATEST"
		}
		spec[splitField(path)] = append(obj.List(spec, splitField(path)),
			obj.With(obj.Pick(target, "percent", "tag"), obj.Map{"type": splitType(path) + kind, "revision": target["revisionName"]}))
	}
	return spec, nil
}

func splitToKnative(targets []obj.Map, latest string) []any {
	var result []any
	for _, target := range targets {
		converted := obj.With(obj.Pick(target, "percent", "tag"), obj.Map{"url": target["uri"], "revisionName": obj.NilIfEmpty(cmp.Or(obj.Text(target, "revision"), latest))})
		if target["revision"] == nil {
			converted["latestRevision"] = true
		}
		result = append(result, converted)
	}
	return result
}

// currentKnativeStatus keeps a workload's status as its last rollout left it: v1 shows the old Ready
// condition until the new generation is observed.
func currentKnativeStatus(r *store.Record) obj.Map {
	switch respath.Collection(obj.Text(r.Body, "name")) {
	case revisions, executions:
		return knativeStatus(r.Body)
	case domainMappings:
		return obj.With(obj.Child(r.Body, "status"), nil)
	}
	status := obj.With(obj.Child(r.Notes, "status"), obj.Pick(r.Body, "executionCount"))
	if latest := obj.Child(r.Body, "latestCreatedExecution"); len(latest) > 0 {
		status["latestCreatedExecution"] = obj.With(obj.Pick(latest, "name", "completionStatus"),
			obj.Map{"creationTimestamp": latest["createTime"], "completionTimestamp": latest["completionTime"]})
	}
	return status
}

func knativeStatus(body obj.Map) obj.Map {
	path, latest := obj.Text(body, "name"), respath.Last(obj.Text(body, "latestReadyRevision"))
	status := obj.With(obj.Pick(body, "startTime", "completionTime", "runningCount", "succeededCount", "failedCount", "cancelledCount"), obj.Map{
		"observedGeneration": obj.Number(obj.Int(body, "generation")), "url": body["uri"],
		"latestReadyRevisionName":   obj.NilIfEmpty(latest),
		"latestCreatedRevisionName": obj.NilIfEmpty(respath.Last(obj.Text(body, "latestCreatedRevision"))),
	})
	for _, condition := range slices.Concat([]obj.Map{obj.Child(body, "terminalCondition")}, obj.Children(body, "conditions")) {
		if condition != nil {
			status["conditions"] = append(obj.List(status, "conditions"), conditionToKnative(condition))
		}
	}
	if targets := slices.Concat(obj.Children(body, "trafficStatuses"), obj.Children(body, "instanceSplitStatuses")); targets != nil {
		status[splitField(path)] = splitToKnative(targets, latest)
	}
	if body["uri"] != nil {
		status["address"] = obj.Map{"url": body["uri"]}
	}
	return status
}

func conditionToKnative(condition obj.Map) obj.Map {
	status := map[string]string{"CONDITION_SUCCEEDED": "True", "CONDITION_FAILED": "False"}[obj.Text(condition, "state")]
	reason := cmp.Or(obj.Text(condition, "reason"), obj.Text(condition, "revisionReason"), obj.Text(condition, "executionReason"))
	return obj.With(obj.Pick(condition, "type", "message", "lastTransitionTime"),
		obj.Map{"status": cmp.Or(status, "Unknown"), "reason": obj.NilIfEmpty(ident.Capitalised(ident.CamelCase(strings.ToLower(reason))))})
}
