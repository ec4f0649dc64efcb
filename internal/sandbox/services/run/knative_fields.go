package run

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/ident"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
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
			err := obj.Decode([]byte(obj.Text(v)), &decoded)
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
			v2, ok := v1ToV2[obj.Text(v)]
			return obj.NilIfEmpty(v2), ok
		},
	}
}

// asSeconds is for timeouts, which v1 has as a number in a service and as a string in a job.
func asSeconds(quoted bool) codec {
	return codec{
		func(v any) any {
			seconds, _ := strconv.ParseFloat(strings.TrimSuffix(obj.Text(v), "s"), 64)
			if quoted {
				return strconv.Itoa(int(seconds))
			}
			return obj.Number(int(seconds))
		},
		func(v any) (any, bool) { return obj.Text(v) + "s", true },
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

func sharedContainerFields(container obj.Map) obj.Map {
	return obj.Pick(container, "name", "image", "command", "args", "env", "ports", "volumeMounts", "workingDir",
		"livenessProbe", "startupProbe", "readinessProbe")
}

// taskToKnative moves containers and volumes out of a v2 task. v1 keeps some of their settings as annotations.
func taskToKnative(task, spec, meta obj.Map, collection string) {
	var cloudSQL any
	for _, volume := range obj.Children(task, "volumes") {
		if instances := obj.List(volume, "cloudSqlInstance", "instances"); instances != nil {
			names := make([]string, len(instances))
			for i, instance := range instances {
				names[i] = obj.Text(instance)
			}
			obj.Assign(meta, strings.Join(names, ","), "annotations", cloudSQLKey)
			cloudSQL = volume["name"]
			continue
		}
		spec["volumes"] = append(obj.List(spec, "volumes"), volumeToKnative(volume))
	}
	for i, container := range obj.Children(task, "containers") {
		converted := obj.With(sharedContainerFields(container), obj.Map{"resources": obj.Pick(obj.Child(container, "resources"), "limits"), "volumeMounts": nil})
		for _, mount := range obj.Children(container, "volumeMounts") {
			if mount["name"] != cloudSQL {
				converted["volumeMounts"] = append(obj.List(converted, "volumeMounts"), mount)
			}
		}
		for _, variable := range obj.Children(converted, "env") {
			if ref := obj.Child(variable, "valueSource", "secretKeyRef"); ref != nil {
				delete(variable, "valueSource")
				obj.Assign(variable, obj.With(nil, obj.Map{"name": ref["secret"], "key": ref["version"]}), "valueFrom", "secretKeyRef")
			}
		}
		spec["containers"] = append(obj.List(spec, "containers"), converted)
		if i == 0 {
			showFlag(meta, throttlingKey, obj.At(container, "resources", "cpuIdle") == true || collection != services, true)
			showFlag(meta, boostKey, obj.At(container, "resources", "startupCpuBoost") == true, false)
		}
	}
}

// showFlag sets an annotation, unless it has its usual value and the caller never spelt it out.
func showFlag(meta obj.Map, key string, value, usual bool) {
	if value != usual || obj.At(meta, "annotations", key) != nil {
		obj.Assign(meta, strconv.FormatBool(value), "annotations", key)
	}
}

func taskFromKnative(spec, task, meta obj.Map, collection string) {
	for _, volume := range obj.Children(spec, "volumes") {
		task["volumes"] = append(obj.List(task, "volumes"), volumeFromKnative(volume))
	}
	for _, container := range obj.Children(spec, "containers") {
		resources := obj.Pick(obj.Child(container, "resources"), "limits")
		if collection == services && obj.Text(meta, "annotations", throttlingKey) != "false" {
			resources["cpuIdle"] = true
		}
		if obj.Text(meta, "annotations", boostKey) == "true" {
			resources["startupCpuBoost"] = true
		}
		for _, variable := range obj.Children(container, "env") {
			if ref := obj.Child(variable, "valueFrom", "secretKeyRef"); ref != nil {
				delete(variable, "valueFrom")
				obj.Assign(variable, obj.With(nil, obj.Map{"secret": ref["name"], "version": ref["key"]}), "valueSource", "secretKeyRef")
			}
		}
		task["containers"] = append(obj.List(task, "containers"), obj.With(sharedContainerFields(container), obj.Map{"resources": resources}))
	}
	if names := obj.Text(meta, "annotations", cloudSQLKey); names != "" && task["containers"] != nil {
		var instances []any
		for name := range strings.SplitSeq(names, ",") {
			instances = append(instances, name)
		}
		first := obj.Children(task, "containers")[0]
		first["volumeMounts"] = append(obj.List(first, "volumeMounts"), obj.Map{"name": "cloudsql", "mountPath": "/cloudsql"})
		task["volumes"] = append(obj.List(task, "volumes"), obj.Map{"name": "cloudsql", "cloudSqlInstance": obj.Map{"instances": instances}})
		obj.Assign(meta, nil, "annotations", cloudSQLKey)
	}
}

func rename(o obj.Map, from, to string) {
	if o[from] != nil {
		o[to] = o[from]
		delete(o, from)
	}
}

func volumeToKnative(volume obj.Map) obj.Map {
	rename(obj.Child(volume, "secret"), "secret", "secretName")
	for _, item := range obj.Children(volume, "secret", "items") {
		rename(item, "version", "key")
	}
	if medium := obj.Text(volume, "emptyDir", "medium"); medium != "" {
		obj.Assign(volume, ident.Capitalised(strings.ToLower(medium)), "emptyDir", "medium")
	}
	if bucket := obj.Child(volume, "gcs"); bucket != nil {
		volume["csi"] = obj.With(obj.Pick(bucket, "readOnly"), obj.Map{"driver": bucketDriver, "volumeAttributes": obj.Map{"bucketName": bucket["bucket"]}})
	}
	return obj.With(volume, obj.Map{"gcs": nil})
}

func volumeFromKnative(volume obj.Map) obj.Map {
	rename(obj.Child(volume, "secret"), "secretName", "secret")
	for _, item := range obj.Children(volume, "secret", "items") {
		rename(item, "key", "version")
	}
	if volume["emptyDir"] != nil {
		obj.Assign(volume, strings.ToUpper(cmp.Or(obj.Text(volume, "emptyDir", "medium"), "Memory")), "emptyDir", "medium")
	}
	if driver := obj.Child(volume, "csi"); driver != nil {
		volume["gcs"] = obj.With(obj.Pick(driver, "readOnly"), obj.Map{"bucket": obj.At(driver, "volumeAttributes", "bucketName")})
	}
	return obj.With(volume, obj.Map{"csi": nil})
}
