package sandbox

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// link says that a field of v1 and one of v2 are the same.
type link struct {
	v1, v2 []string
	codec
}

// codec respells a value. A nil result means that the other version leaves the field out.
type codec struct {
	toV1 func(any) any
	toV2 func(any) (value any, valid bool)
}

func asIs() codec {
	return codec{func(v any) any { return v }, func(v any) (any, bool) { return v, true }}
}

// asJSON is for annotations that hold a number, a boolean or a list.
func asJSON() codec {
	return codec{
		func(v any) any {
			encoded, _ := json.Marshal(v) // it was decoded from JSON
			return string(encoded)
		},
		func(v any) (decoded any, valid bool) {
			err := decodeJSON([]byte(text(v)), &decoded)
			return decoded, err == nil
		},
	}
}

func asEnum(v1ToV2 map[string]string) codec {
	return codec{
		func(v any) any {
			for v1, v2 := range v1ToV2 {
				if v2 == v {
					return v1
				}
			}
			return nil
		},
		func(v any) (any, bool) {
			v2, ok := v1ToV2[text(v)]
			return nilIfEmpty(v2), ok
		},
	}
}

// asSeconds is for timeouts, which v1 has as a number in a service and as a string in a job.
func asSeconds(quoted bool) codec {
	return codec{
		func(v any) any {
			seconds, _ := strconv.ParseFloat(strings.TrimSuffix(text(v), "s"), 64)
			if quoted {
				return strconv.Itoa(int(seconds))
			}
			return number(int(seconds))
		},
		func(v any) (any, bool) { return text(v) + "s", true },
	}
}

func ingressCodec() codec {
	return asEnum(map[string]string{
		"all": "INGRESS_TRAFFIC_ALL", "internal": "INGRESS_TRAFFIC_INTERNAL_ONLY", "none": "INGRESS_TRAFFIC_NONE",
		"internal-and-cloud-load-balancing": "INGRESS_TRAFFIC_INTERNAL_LOAD_BALANCER",
	})
}

func resourceLinks() []link {
	annotation := func(name, v2 string, c codec) link {
		return link{fieldPath("metadata.annotations", runPrefix+name), fieldPath(v2), c}
	}
	return []link{
		annotation("launch-stage", "launchStage", asEnum(map[string]string{"ALPHA": "ALPHA", "BETA": "BETA", "GA": ""})),
		annotation("client-name", "client", asIs()),
		annotation("client-version", "clientVersion", asIs()),
		annotation("description", "description", asIs()),
		annotation("ingress", "ingress", ingressCodec()),
		annotation("minScale", "scaling.minInstanceCount", asJSON()),
		annotation("maxScale", "scaling.maxInstanceCount", asJSON()),
		annotation("manualInstanceCount", "scaling.manualInstanceCount", asJSON()),
		annotation("scalingMode", "scaling.scalingMode", asEnum(map[string]string{"automatic": "AUTOMATIC", "manual": "MANUAL"})),
		annotation("custom-audiences", "customAudiences", asJSON()),
		annotation("invoker-iam-disabled", "invokerIamDisabled", asJSON()),
		annotation("default-url-disabled", "defaultUriDisabled", asJSON()),
		annotation("iap-enabled", "iapEnabled", asJSON()),
	}
}

func (l layout) templateLinks(collection string) []link {
	field := func(v1, v2 string, c codec) link {
		return link{slices.Concat(l.task1, []string{v1}), slices.Concat(l.task2, []string{v2}), c}
	}
	annotation := func(name, v2 string, c codec) link {
		return link{slices.Concat(l.meta1, []string{"annotations", name}), slices.Concat(l.task2, fieldPath(v2)), c}
	}
	return []link{
		field("serviceAccountName", "serviceAccount", asIs()),
		field("containerConcurrency", "maxInstanceRequestConcurrency", asIs()),
		field("timeoutSeconds", "timeout", asSeconds(collection == jobs || collection == executions)),
		field("maxRetries", "maxRetries", asIs()),
		{slices.Concat(l.task1, []string{"nodeSelector", runPrefix + "accelerator"}), slices.Concat(l.task2, fieldPath("nodeSelector.accelerator")), asIs()},
		annotation("autoscaling.knative.dev/minScale", "scaling.minInstanceCount", asJSON()),
		annotation("autoscaling.knative.dev/maxScale", "scaling.maxInstanceCount", asJSON()),
		annotation(runPrefix+"scaling-cpu-target", "scaling.cpuUtilization", asJSON()),
		annotation(runPrefix+"scaling-concurrency-target", "scaling.concurrencyUtilization", asJSON()),
		annotation(runPrefix+"execution-environment", "executionEnvironment",
			asEnum(map[string]string{"gen1": "EXECUTION_ENVIRONMENT_GEN1", "gen2": "EXECUTION_ENVIRONMENT_GEN2"})),
		annotation(runPrefix+"vpc-access-connector", "vpcAccess.connector", asIs()),
		annotation(runPrefix+"vpc-access-egress", "vpcAccess.egress",
			asEnum(map[string]string{"all-traffic": "ALL_TRAFFIC", "private-ranges-only": "PRIVATE_RANGES_ONLY"})),
		annotation(runPrefix+"network-interfaces", "vpcAccess.networkInterfaces", asJSON()),
		annotation(runPrefix+"encryption-key", "encryptionKey", asIs()),
		annotation(runPrefix+"sessionAffinity", "sessionAffinity", asJSON()),
		annotation(runPrefix+"mesh", "serviceMesh.mesh", asIs()),
	}
}

const (
	throttlingKey = runPrefix + "cpu-throttling"
	boostKey      = runPrefix + "startup-cpu-boost"
	cloudSQLKey   = runPrefix + "cloudsql-instances"
	bucketDriver  = "gcsfuse.run.googleapis.com"
)

func sharedContainerFields(container object) object {
	return pick(container, "name", "image", "command", "args", "env", "ports", "volumeMounts", "workingDir",
		"livenessProbe", "startupProbe", "readinessProbe")
}

// taskToKnative moves containers and volumes out of a v2 task. v1 keeps some of their settings as annotations.
func taskToKnative(task, spec, meta object, collection string) {
	var cloudSQL any
	for _, volume := range children(task, "volumes") {
		if instances := list(volume, "cloudSqlInstance", "instances"); instances != nil {
			names := make([]string, len(instances))
			for i, instance := range instances {
				names[i] = text(instance)
			}
			assign(meta, strings.Join(names, ","), "annotations", cloudSQLKey)
			cloudSQL = volume["name"]
			continue
		}
		spec["volumes"] = append(list(spec, "volumes"), volumeToKnative(volume))
	}
	for i, container := range children(task, "containers") {
		converted := with(sharedContainerFields(container), object{"resources": pick(child(container, "resources"), "limits"), "volumeMounts": nil})
		for _, mount := range children(container, "volumeMounts") {
			if mount["name"] != cloudSQL {
				converted["volumeMounts"] = append(list(converted, "volumeMounts"), mount)
			}
		}
		for _, variable := range children(converted, "env") {
			if ref := child(variable, "valueSource", "secretKeyRef"); ref != nil {
				delete(variable, "valueSource")
				assign(variable, with(nil, object{"name": ref["secret"], "key": ref["version"]}), "valueFrom", "secretKeyRef")
			}
		}
		spec["containers"] = append(list(spec, "containers"), converted)
		if i == 0 {
			showFlag(meta, throttlingKey, at(container, "resources", "cpuIdle") == true || collection != services, true)
			showFlag(meta, boostKey, at(container, "resources", "startupCpuBoost") == true, false)
		}
	}
}

// showFlag sets an annotation, unless it has its usual value and the caller never spelt it out.
func showFlag(meta object, key string, value, usual bool) {
	if value != usual || at(meta, "annotations", key) != nil {
		assign(meta, strconv.FormatBool(value), "annotations", key)
	}
}

func taskFromKnative(spec, task, meta object, collection string) {
	for _, volume := range children(spec, "volumes") {
		task["volumes"] = append(list(task, "volumes"), volumeFromKnative(volume))
	}
	for _, container := range children(spec, "containers") {
		resources := pick(child(container, "resources"), "limits")
		if collection == services && text(meta, "annotations", throttlingKey) != "false" {
			resources["cpuIdle"] = true
		}
		if text(meta, "annotations", boostKey) == "true" {
			resources["startupCpuBoost"] = true
		}
		for _, variable := range children(container, "env") {
			if ref := child(variable, "valueFrom", "secretKeyRef"); ref != nil {
				delete(variable, "valueFrom")
				assign(variable, with(nil, object{"secret": ref["name"], "version": ref["key"]}), "valueSource", "secretKeyRef")
			}
		}
		task["containers"] = append(list(task, "containers"), with(sharedContainerFields(container), object{"resources": resources}))
	}
	if names := text(meta, "annotations", cloudSQLKey); names != "" && task["containers"] != nil {
		var instances []any
		for name := range strings.SplitSeq(names, ",") {
			instances = append(instances, name)
		}
		first := children(task, "containers")[0]
		first["volumeMounts"] = append(list(first, "volumeMounts"), object{"name": "cloudsql", "mountPath": "/cloudsql"})
		task["volumes"] = append(list(task, "volumes"), object{"name": "cloudsql", "cloudSqlInstance": object{"instances": instances}})
		assign(meta, nil, "annotations", cloudSQLKey)
	}
}

func rename(o object, from, to string) {
	if o[from] != nil {
		o[to] = o[from]
		delete(o, from)
	}
}

func volumeToKnative(volume object) object {
	rename(child(volume, "secret"), "secret", "secretName")
	for _, item := range children(volume, "secret", "items") {
		rename(item, "version", "key")
	}
	if medium := text(volume, "emptyDir", "medium"); medium != "" {
		assign(volume, capitalised(strings.ToLower(medium)), "emptyDir", "medium")
	}
	if bucket := child(volume, "gcs"); bucket != nil {
		volume["csi"] = with(pick(bucket, "readOnly"), object{"driver": bucketDriver, "volumeAttributes": object{"bucketName": bucket["bucket"]}})
	}
	return with(volume, object{"gcs": nil})
}

func volumeFromKnative(volume object) object {
	rename(child(volume, "secret"), "secretName", "secret")
	for _, item := range children(volume, "secret", "items") {
		rename(item, "key", "version")
	}
	if volume["emptyDir"] != nil {
		assign(volume, strings.ToUpper(cmp.Or(text(volume, "emptyDir", "medium"), "Memory")), "emptyDir", "medium")
	}
	if driver := child(volume, "csi"); driver != nil {
		volume["gcs"] = with(pick(driver, "readOnly"), object{"bucket": at(driver, "volumeAttributes", "bucketName")})
	}
	return with(volume, object{"csi": nil})
}
