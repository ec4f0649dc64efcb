package sandbox

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// taskOf returns the part of a workload that holds its containers.
func taskOf(body object) object {
	if task := child(body, "template", "template"); task != nil {
		return task
	}
	return child(body, "template")
}

// splitField names the field that shares a workload out between its revisions.
func splitField(path string) string {
	if collectionOf(path) == workerPools {
		return "instanceSplits"
	}
	return "traffic"
}

func splitType(path string) string {
	if collectionOf(path) == workerPools {
		return "INSTANCE_SPLIT_ALLOCATION_TYPE_"
	}
	return "TRAFFIC_TARGET_ALLOCATION_TYPE_"
}

// completeWorkload checks a spec and adds Cloud Run's defaults.
func (c *call) completeWorkload(spec, old object) error {
	task, collection := taskOf(spec), collectionOf(c.path)
	containers := children(task, "containers")
	if len(containers) == 0 {
		return invalid("template.containers: should contain at least one container.")
	}
	for i, container := range containers {
		var before object
		if previous := children(taskOf(old), "containers"); i < len(previous) {
			before = previous[i]
		}
		if err := completeContainer(container, before, collection); err != nil {
			return invalid("template.containers[%d].%s", i, err.Error())
		}
	}
	fill(task, object{"serviceAccount": c.defaultAccount()})
	switch collection {
	case services:
		completeService(spec, task, containers)
	case jobs:
		fill(spec, object{"template": object{"taskCount": number(1)}})
		fill(task, object{"maxRetries": number(3), "timeout": "600s", "executionEnvironment": "EXECUTION_ENVIRONMENT_GEN2"})
	case workerPools:
		fill(spec, object{"scaling": object{"manualInstanceCount": number(1)}})
	}
	if collection != jobs && spec[splitField(c.path)] == nil {
		spec[splitField(c.path)] = []any{object{"type": splitType(c.path) + "LATEST", "percent": number(100)}}
	}
	if err := cmp.Or(checkLimits(spec, task, collection), checkLabels(spec), checkMounts(task), settleLaunchStage(spec, task)); err != nil {
		return err
	}
	if account := text(task, "serviceAccount"); account != text(taskOf(old), "serviceAccount") && !c.accountUsable(account, "actAs") {
		return failure(codeDenied, "Permission 'iam.serviceaccounts.actAs' denied on service account %s (or it may not exist).", account)
	}
	return nil
}

func completeContainer(container, before object, collection string) error {
	if image := text(container, "image"); image == "" || strings.ContainsAny(image, " \t\n") {
		return invalid("image: expected an image path like [host/]repo-path[:tag and/or @digest], but obtained %q.", image)
	}
	if container["resources"] == nil && collection == services {
		container["resources"] = object{"cpuIdle": true}
	}
	limits := ensure(container, "resources", "limits")
	fill(limits, object{"cpu": "1000m", "memory": "512Mi"})
	for name, value := range limits {
		amount, ok := quantity(text(value))
		if !ok || name == "cpu" && amount > 1 && !slices.Contains([]float64{2, 4, 6, 8}, amount) {
			return invalid("resources.limits.%s: invalid value specified for %s: %q.", name, name, value)
		}
		// An equal amount keeps its stored spelling.
		if stored, ok := quantity(text(before, "resources", "limits", name)); ok && stored == amount {
			limits[name] = at(before, "resources", "limits", name)
		}
	}
	for _, variable := range children(container, "env") {
		switch name := text(variable, "name"); {
		case name == "":
			return invalid("env: every variable needs a name.")
		case collection == services && slices.Contains([]string{"PORT", "K_SERVICE", "K_REVISION", "K_CONFIGURATION"}, name):
			return invalid("env: The following reserved env names were provided: %s. These values are automatically set by the system.", name)
		}
	}
	if len(list(container, "ports")) > 1 {
		return invalid("ports: should contain 0 or 1 port.")
	}
	return nil
}

// quantity reads a Kubernetes quantity, such as 500m or 1Gi.
func quantity(s string) (float64, bool) {
	figure := strings.TrimRight(s, "mkKMGTi")
	n, err := strconv.ParseFloat(figure, 64)
	if s[len(figure):] == "m" {
		return n / 1000, err == nil && n > 0
	}
	unit, known := map[string]float64{"": 1, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40}[s[len(figure):]]
	return n * unit, err == nil && known && n > 0
}

func completeService(spec, task object, containers []object) {
	ingress := containers[max(0, slices.IndexFunc(containers, func(c object) bool { return c["ports"] != nil }))]
	fill(ingress, object{"ports": []any{object{}}})
	port := children(ingress, "ports")[0]
	fill(port, object{"name": "http1", "containerPort": number(8080)})
	if ingress["startupProbe"] == nil {
		ingress["startupProbe"] = object{
			"timeoutSeconds": number(240), "periodSeconds": number(240), "failureThreshold": number(1),
			"tcpSocket": object{"port": port["containerPort"]},
		}
	}
	concurrency := 80
	if totalCPU(task) < 1 {
		concurrency = 1
	}
	fill(task, object{"timeout": "300s", "maxInstanceRequestConcurrency": number(concurrency)})
	fill(spec, object{"ingress": "INGRESS_TRAFFIC_ALL", "scaling": object{"maxInstanceCount": number(100)}})
}

func totalCPU(task object) (total float64) {
	for _, container := range children(task, "containers") {
		cpu, _ := quantity(text(container, "resources", "limits", "cpu"))
		total += cpu
	}
	return total
}

func checkLimits(spec, task object, collection string) error {
	for _, scaling := range [...]object{child(spec, "scaling"), child(task, "scaling")} {
		if least, most := integer(scaling, "minInstanceCount"), integer(scaling, "maxInstanceCount"); least < 0 || most < 0 || most > 0 && least > most {
			return invalid("scaling.min_instance_count: must be between 0 and max_instance_count.")
		}
	}
	if seconds, _ := strconv.ParseFloat(strings.TrimSuffix(text(task, "timeout"), "s"), 64); collection == services && seconds > 3600 {
		return invalid("template.timeout: must be between 0 and 3600 seconds.")
	}
	if integer(task, "maxInstanceRequestConcurrency") > 1 && totalCPU(task) < 1 {
		return invalid("template.containers.resources.limits.cpu: Invalid value specified for cpu. Total cpu < 1 is not supported with concurrency > 1.")
	}
	if integer(task, "maxInstanceRequestConcurrency") > 1000 {
		return invalid("template.max_instance_request_concurrency: must be between 0 and 1000.")
	}
	return nil
}

// checkLabels applies Google's rule on labels to the keys that have no namespace.
func checkLabels(body object) error {
	for key, value := range child(body, "labels") {
		both := key + text(value)
		if !strings.Contains(key, "/") && (len(key) > 63 || len(text(value)) > 63 || both != strings.ToLower(both) || strings.ContainsAny(both, " .:/@")) {
			return invalid("labels: %q: keys and values have at most 63 lowercase letters, digits, underscores and dashes.", key)
		}
	}
	return nil
}

func checkMounts(task object) error {
	for _, container := range children(task, "containers") {
		for _, mount := range children(container, "volumeMounts") {
			if !slices.ContainsFunc(children(task, "volumes"), func(v object) bool { return v["name"] == mount["name"] }) {
				return invalid("template.containers.volume_mounts: no volume is named %q.", text(mount, "name"))
			}
		}
	}
	return nil
}

// previewFeature names a feature in use that is not generally available, or is "".
func previewFeature(task object) string {
	for _, path := range [...]string{"serviceMesh", "ambientNetworking", "sandboxes", "scaling.cpuUtilization", "scaling.concurrencyUtilization"} {
		if at(task, strings.Split(path, ".")...) != nil {
			return path
		}
	}
	if slices.ContainsFunc(children(task, "containers"), func(c object) bool { return c["readinessProbe"] != nil }) {
		return "readinessProbe"
	}
	return ""
}

// settleLaunchStage turns the stage that the caller allows into the stage that the spec needs.
func settleLaunchStage(spec, task object) error {
	feature, allowed := previewFeature(task), text(spec, "launchStage")
	spec["launchStage"] = "GA"
	if feature == "" {
		return nil
	}
	if allowed != "BETA" && allowed != "ALPHA" {
		return failure(codePrecondition, "The feature '%s' is not supported in the declared launch stage on resource. "+
			"The launch stage annotation should be specified at least as BETA.", feature)
	}
	spec["launchStage"] = "BETA"
	return nil
}
