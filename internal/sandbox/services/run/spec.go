package run

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/principal"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
)

// taskOf returns the part of a workload that holds its containers.
func taskOf(body obj.Map) obj.Map {
	if task := obj.Child(body, "template", "template"); task != nil {
		return task
	}
	return obj.Child(body, "template")
}

// splitField names the field that shares a workload out between its revisions.
func splitField(path string) string {
	if respath.Collection(path) == workerPools {
		return "instanceSplits"
	}
	return "traffic"
}

func splitType(path string) string {
	if respath.Collection(path) == workerPools {
		return "INSTANCE_SPLIT_ALLOCATION_TYPE_"
	}
	return "TRAFFIC_TARGET_ALLOCATION_TYPE_"
}

// completeWorkload checks a spec and adds Cloud Run's defaults.
func completeWorkload(c *api.Call, spec, old obj.Map) error {
	task, collection := taskOf(spec), respath.Collection(c.Path)
	containers := obj.Children(task, "containers")
	if len(containers) == 0 {
		return apierr.Invalid("template.containers: should contain at least one container.")
	}
	for i, container := range containers {
		var before obj.Map
		if previous := obj.Children(taskOf(old), "containers"); i < len(previous) {
			before = previous[i]
		}
		if err := completeContainer(container, before, collection); err != nil {
			return apierr.Invalid("template.containers[%d].%s", i, err.Error())
		}
	}
	obj.Fill(task, obj.Map{"serviceAccount": principal.DefaultAccount(c)})
	switch collection {
	case services:
		completeService(spec, task, containers)
	case jobs:
		obj.Fill(spec, obj.Map{"template": obj.Map{"taskCount": obj.Number(1)}})
		obj.Fill(task, obj.Map{"maxRetries": obj.Number(3), "timeout": "600s", "executionEnvironment": "EXECUTION_ENVIRONMENT_GEN2"})
	case workerPools:
		obj.Fill(spec, obj.Map{"scaling": obj.Map{"manualInstanceCount": obj.Number(1)}})
	}
	if collection != jobs && spec[splitField(c.Path)] == nil {
		spec[splitField(c.Path)] = []any{obj.Map{"type": splitType(c.Path) + "LATEST", "percent": obj.Number(100)}}
	}
	if err := cmp.Or(checkLimits(spec, task, collection), checkLabels(spec), checkMounts(task), settleLaunchStage(spec, task)); err != nil {
		return err
	}
	if account := obj.Text(task, "serviceAccount"); account != obj.Text(taskOf(old), "serviceAccount") && !principal.AccountUsable(c, account, "actAs") {
		return apierr.New(apierr.Denied, "Permission 'iam.serviceaccounts.actAs' denied on service account %s (or it may not exist).", account)
	}
	return nil
}

func completeContainer(container, before obj.Map, collection string) error {
	if image := obj.Text(container, "image"); image == "" || strings.ContainsAny(image, " \t\n") {
		return apierr.Invalid("image: expected an image path like [host/]repo-path[:tag and/or @digest], but obtained %q.", image)
	}
	if container["resources"] == nil && collection == services {
		container["resources"] = obj.Map{"cpuIdle": true}
	}
	limits := obj.Ensure(container, "resources", "limits")
	obj.Fill(limits, obj.Map{"cpu": "1000m", "memory": "512Mi"})
	for name, value := range limits {
		amount, ok := quantity(obj.Text(value))
		if !ok || name == "cpu" && amount > 1 && !slices.Contains([]float64{2, 4, 6, 8}, amount) {
			return apierr.Invalid("resources.limits.%s: invalid value specified for %s: %q.", name, name, value)
		}
		// An equal amount keeps its stored spelling.
		if stored, ok := quantity(obj.Text(before, "resources", "limits", name)); ok && stored == amount {
			limits[name] = obj.At(before, "resources", "limits", name)
		}
	}
	for _, variable := range obj.Children(container, "env") {
		switch name := obj.Text(variable, "name"); {
		case name == "":
			return apierr.Invalid("env: every variable needs a name.")
		case collection == services && slices.Contains([]string{"PORT", "K_SERVICE", "K_REVISION", "K_CONFIGURATION"}, name):
			return apierr.Invalid("env: The following reserved env names were provided: %s. These values are automatically set by the system.", name)
		}
	}
	if len(obj.List(container, "ports")) > 1 {
		return apierr.Invalid("ports: should contain 0 or 1 port.")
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

func completeService(spec, task obj.Map, containers []obj.Map) {
	ingress := containers[max(0, slices.IndexFunc(containers, func(c obj.Map) bool { return c["ports"] != nil }))]
	obj.Fill(ingress, obj.Map{"ports": []any{obj.Map{}}})
	port := obj.Children(ingress, "ports")[0]
	obj.Fill(port, obj.Map{"name": "http1", "containerPort": obj.Number(8080)})
	if ingress["startupProbe"] == nil {
		ingress["startupProbe"] = obj.Map{
			"timeoutSeconds": obj.Number(240), "periodSeconds": obj.Number(240), "failureThreshold": obj.Number(1),
			"tcpSocket": obj.Map{"port": port["containerPort"]},
		}
	}
	concurrency := 80
	if totalCPU(task) < 1 {
		concurrency = 1
	}
	obj.Fill(task, obj.Map{"timeout": "300s", "maxInstanceRequestConcurrency": obj.Number(concurrency)})
	obj.Fill(spec, obj.Map{"ingress": "INGRESS_TRAFFIC_ALL", "scaling": obj.Map{"maxInstanceCount": obj.Number(100)}})
}

func totalCPU(task obj.Map) (total float64) {
	for _, container := range obj.Children(task, "containers") {
		cpu, _ := quantity(obj.Text(container, "resources", "limits", "cpu"))
		total += cpu
	}
	return total
}

func checkLimits(spec, task obj.Map, collection string) error {
	for _, scaling := range [...]obj.Map{obj.Child(spec, "scaling"), obj.Child(task, "scaling")} {
		if least, most := obj.Int(scaling, "minInstanceCount"), obj.Int(scaling, "maxInstanceCount"); least < 0 || most < 0 || most > 0 && least > most {
			return apierr.Invalid("scaling.min_instance_count: must be between 0 and max_instance_count.")
		}
	}
	if seconds, _ := strconv.ParseFloat(strings.TrimSuffix(obj.Text(task, "timeout"), "s"), 64); collection == services && seconds > 3600 {
		return apierr.Invalid("template.timeout: must be between 0 and 3600 seconds.")
	}
	if obj.Int(task, "maxInstanceRequestConcurrency") > 1 && totalCPU(task) < 1 {
		return apierr.Invalid("template.containers.resources.limits.cpu: Invalid value specified for cpu. Total cpu < 1 is not supported with concurrency > 1.")
	}
	if obj.Int(task, "maxInstanceRequestConcurrency") > 1000 {
		return apierr.Invalid("template.max_instance_request_concurrency: must be between 0 and 1000.")
	}
	return nil
}

// checkLabels applies Google's rule on labels to the keys that have no namespace.
func checkLabels(body obj.Map) error {
	for key, value := range obj.Child(body, "labels") {
		both := key + obj.Text(value)
		if !strings.Contains(key, "/") && (len(key) > 63 || len(obj.Text(value)) > 63 || both != strings.ToLower(both) || strings.ContainsAny(both, " .:/@")) {
			return apierr.Invalid("labels: %q: keys and values have at most 63 lowercase letters, digits, underscores and dashes.", key)
		}
	}
	return nil
}

func checkMounts(task obj.Map) error {
	for _, container := range obj.Children(task, "containers") {
		for _, mount := range obj.Children(container, "volumeMounts") {
			if !slices.ContainsFunc(obj.Children(task, "volumes"), func(v obj.Map) bool { return v["name"] == mount["name"] }) {
				return apierr.Invalid("template.containers.volume_mounts: no volume is named %q.", obj.Text(mount, "name"))
			}
		}
	}
	return nil
}

// previewFeature names a feature in use that is not generally available, or is "".
func previewFeature(task obj.Map) string {
	for _, path := range [...]string{"serviceMesh", "ambientNetworking", "sandboxes", "scaling.cpuUtilization", "scaling.concurrencyUtilization"} {
		if obj.At(task, strings.Split(path, ".")...) != nil {
			return path
		}
	}
	if slices.ContainsFunc(obj.Children(task, "containers"), func(c obj.Map) bool { return c["readinessProbe"] != nil }) {
		return "readinessProbe"
	}
	return ""
}

// settleLaunchStage turns the stage that the caller allows into the stage that the spec needs.
func settleLaunchStage(spec, task obj.Map) error {
	feature, allowed := previewFeature(task), obj.Text(spec, "launchStage")
	spec["launchStage"] = "GA"
	if feature == "" {
		return nil
	}
	if allowed != "BETA" && allowed != "ALPHA" {
		return apierr.New(apierr.Precondition, "The feature '%s' is not supported in the declared launch stage on resource. "+
			"The launch stage annotation should be specified at least as BETA.", feature)
	}
	spec["launchStage"] = "BETA"
	return nil
}
