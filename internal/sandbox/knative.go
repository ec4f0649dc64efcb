package sandbox

import (
	"cmp"
	"maps"
	"slices"
	"strings"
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
func toKnative(r *record) object {
	body := clone(r.Body)
	path := text(body, "name")
	collection, namespace := collectionOf(path), numberOfProject(segmentAfter(path, "projects"))
	l := layoutOf(collection)
	result := object{"apiVersion": apiVersionOf(collection), "kind": runKind(collection), "metadata": with(pick(body, "uid", "labels", "annotations"), object{
		"name": lastSegment(path), "namespace": namespace, "generation": number(integer(body, "generation")),
		"resourceVersion": resourceVersion(r), "creationTimestamp": body["createTime"], "deletionTimestamp": body["deleteTime"],
		"selfLink": "/apis/" + apiVersionOf(collection) + "/namespaces/" + namespace + "/" + strings.ToLower(collection) + "/" + lastSegment(path),
	})}
	if l.meta2 != nil {
		maps.Copy(ensure(result, l.meta1...), pick(child(body, l.meta2...), "labels", "annotations"))
	}
	for _, k := range l.links {
		if value := at(body, k.v2...); value != nil {
			assign(result, k.toV1(value), k.v1...)
		}
	}
	if l.task1 != nil {
		taskToKnative(child(body, l.task2...), ensure(result, l.task1...), ensure(result, l.meta1...), collection)
	}
	if body[splitField(path)] != nil {
		assign(result, splitToKnative(children(body, splitField(path)), ""), "spec", splitField(path))
	}
	fill(child(result, "metadata"), serverMetadata(r))
	result["status"] = currentKnativeStatus(r)
	return result
}

// serverMetadata returns the labels and annotations that v1 adds to a resource.
func serverMetadata(r *record) object {
	path := text(r.Body, "name")
	labels := object{"cloud.googleapis.com/location": segmentAfter(path, "locations")}
	annotations := object{runPrefix + "operation-id": r.Notes["operation"]}
	authors := "serving.knative.dev/"
	switch collectionOf(path) {
	case services:
		annotations[runPrefix+"ingress-status"] = ingressCodec().toV1(r.Body["ingress"])
		annotations[runPrefix+"urls"] = asJSON().toV1(r.Body["urls"])
	case jobs:
		authors, labels[runPrefix+"lastUpdatedTime"] = runPrefix, r.Body["updateTime"]
	case executions:
		authors, labels[runPrefix+"job"] = runPrefix, r.Body["job"]
	case revisions:
		owner := map[string]string{services: "serving.knative.dev/service", workerPools: runPrefix + "workerPool"}[collectionOf(ownerPath(path))]
		labels[owner] = lastSegment(ownerPath(path))
	}
	annotations[authors+"creator"], annotations[authors+"lastModifier"] = caller, caller
	return object{"labels": labels, "annotations": annotations}
}

// fromKnative returns the spec that a v1 body asks for. It takes ownership of the body.
func fromKnative(body object, path string) (object, error) {
	collection, spec := collectionOf(path), object{}
	l := layoutOf(collection)
	for _, k := range l.links {
		if value := at(body, k.v1...); value != nil {
			converted, ok := k.toV2(value)
			if !ok {
				return nil, invalid("%s: %q is not a valid value.", strings.Join(k.v1, "."), text(value))
			}
			assign(spec, converted, k.v2...)
			assign(body, nil, k.v1...)
		}
	}
	for field, added := range serverMetadata(&record{Body: object{"name": path}}) {
		for key := range child(added) {
			assign(body, nil, "metadata", field, key)
		}
	}
	taskFromKnative(child(body, l.task1...), ensure(spec, l.task2...), ensure(body, l.meta1...), collection)
	for _, field := range [...]string{"labels", "annotations"} {
		for key, value := range child(body, "metadata", field) {
			assign(spec, value, field, key)
		}
		for key, value := range child(child(body, l.meta1...), field) {
			assign(ensure(spec, l.meta2...), value, field, key)
		}
	}
	for _, target := range children(body, "spec", splitField(path)) {
		kind := "REVISION"
		if target["latestRevision"] == true || target["revisionName"] == nil {
			kind = "LATEST"
		}
		spec[splitField(path)] = append(list(spec, splitField(path)),
			with(pick(target, "percent", "tag"), object{"type": splitType(path) + kind, "revision": target["revisionName"]}))
	}
	return spec, nil
}

func splitToKnative(targets []object, latest string) []any {
	var result []any
	for _, target := range targets {
		converted := with(pick(target, "percent", "tag"), object{"url": target["uri"], "revisionName": nilIfEmpty(cmp.Or(text(target, "revision"), latest))})
		if target["revision"] == nil {
			converted["latestRevision"] = true
		}
		result = append(result, converted)
	}
	return result
}

// currentKnativeStatus keeps a workload's status as its last rollout left it: v1 shows the old Ready
// condition until the new generation is observed.
func currentKnativeStatus(r *record) object {
	switch collectionOf(text(r.Body, "name")) {
	case revisions, executions:
		return knativeStatus(r.Body)
	case domainMappings:
		return with(child(r.Body, "status"), nil)
	}
	status := with(child(r.Notes, "status"), pick(r.Body, "executionCount"))
	if latest := child(r.Body, "latestCreatedExecution"); len(latest) > 0 {
		status["latestCreatedExecution"] = with(pick(latest, "name", "completionStatus"),
			object{"creationTimestamp": latest["createTime"], "completionTimestamp": latest["completionTime"]})
	}
	return status
}

func knativeStatus(body object) object {
	path, latest := text(body, "name"), lastSegment(text(body, "latestReadyRevision"))
	status := with(pick(body, "startTime", "completionTime", "runningCount", "succeededCount", "failedCount", "cancelledCount"), object{
		"observedGeneration": number(integer(body, "generation")), "url": body["uri"],
		"latestReadyRevisionName":   nilIfEmpty(latest),
		"latestCreatedRevisionName": nilIfEmpty(lastSegment(text(body, "latestCreatedRevision"))),
	})
	for _, condition := range slices.Concat([]object{child(body, "terminalCondition")}, children(body, "conditions")) {
		if condition != nil {
			status["conditions"] = append(list(status, "conditions"), conditionToKnative(condition))
		}
	}
	if targets := slices.Concat(children(body, "trafficStatuses"), children(body, "instanceSplitStatuses")); targets != nil {
		status[splitField(path)] = splitToKnative(targets, latest)
	}
	if body["uri"] != nil {
		status["address"] = object{"url": body["uri"]}
	}
	return status
}

func conditionToKnative(condition object) object {
	status := map[string]string{"CONDITION_SUCCEEDED": "True", "CONDITION_FAILED": "False"}[text(condition, "state")]
	reason := cmp.Or(text(condition, "reason"), text(condition, "revisionReason"), text(condition, "executionReason"))
	return with(pick(condition, "type", "message", "lastTransitionTime"),
		object{"status": cmp.Or(status, "Unknown"), "reason": nilIfEmpty(capitalised(camelCase(strings.ToLower(reason))))})
}
