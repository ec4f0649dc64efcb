package sandbox_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dm-gateway/gateway/internal/sandbox"
)

func withWeb(t *testing.T, options sandbox.Options) cloud {
	c := newCloud(t, options)
	c.ok("POST", runV2+"/services?serviceId=web", hello)
	return c
}

func image(name string) string { return strings.Replace(hello, "gcr.io/cloudrun/hello", name, 1) }

func knative(metadata, template string) string {
	return fmt.Sprintf(`{"apiVersion": "serving.knative.dev/v1", "kind": "Service", "metadata": {"name": "web"%s},
		"spec": {"template": {%s "spec": {"containers": [{"image": "gcr.io/cloudrun/hello"}]}}}}`, metadata, template)
}

func TestRunRefuses(t *testing.T) {
	c := withWeb(t, sandbox.Options{})
	create := runV2 + "/services?serviceId="
	c.refuses("POST", create+"web", hello, 409, "ALREADY_EXISTS")
	c.refuses("POST", create+"Web_1", hello, 400, "only lowercase")
	c.refuses("POST", create+"a", `{"templat": {}}`, 400, "Cannot find field")
	c.refuses("POST", create+"a", `{"template": {"containers": [{"image": "a", "env": [{"name": "N", "value": 1}]}]}}`, 400, "TYPE_STRING")
	c.refuses("POST", create+"a", `{"ingress": "OPEN"}`, 400, "TYPE_ENUM")
	c.refuses("POST", create+"a", `{"labels": {"run.googleapis.com/x": "y"}}`, 400, "system labels")
	c.refuses("POST", create+"a", `{}`, 400, "at least one container")
	c.refuses("POST", create+"a&requestId=1", hello, 400, "Cannot bind query parameter")
	c.refuses("PATCH", web, `{"etag": "old"}`, 409, "ABORTED")
	c.refuses("PATCH", web+"?updateMask=template.containers.0.image", hello, 400, "update mask")
	c.refuses("PATCH", web+"?updateMask=traffic", `{"traffic": [{"percent": 50}]}`, 400, "add up to 100")
	c.refuses("PATCH", web+"?updateMask=traffic", `{"traffic": [{"percent": 100, "revision": "web-9"}]}`, 400, "does not exist")
	c.refuses("PATCH", runV2+"/jobs/j?updateMask=labels", `{}`, 400, "Cannot bind query parameter")
	c.refuses("DELETE", web+"?etag=old", "", 409, "ABORTED")
	c.refuses("GET", "europe-west1-"+web, "", 400, "does not match")
	c.refuses("GET", "run.googleapis.com/v2/projects/demo/locations/-/services", "", 400, "not supported")
	c.refuses("GET", strings.TrimPrefix(runV1, "us-central1-")+"/services/web", "", 400, "regional endpoint")
	c.refuses("PUT", runV1+"/services/web", knative(`, "resourceVersion": "old"`, ""), 409, "version 'old' was specified")
	c.refuses("PUT", runV1+"/services/web", strings.Replace(knative("", ""), "/v1", "/v1alpha1", 1), 400, "apiVersion")
	c.get(web).has("generation", "1")
}

func TestBothVersionsShareOneService(t *testing.T) {
	c := newCloud(t, sandbox.Options{})
	c.ok("POST", runV1+"/services", knative("", `"metadata": {"annotations": {"autoscaling.knative.dev/maxScale": "3"}},`)).
		has("status", "map[]", "metadata namespace", sandbox.ProjectNumber("demo"))
	c.get(web).has("template scaling maxInstanceCount", "3", "template containers 0 resources cpuIdle", "true", "labels", "", "template labels", "")
	c.ok("PATCH", web+"?updateMask=scaling.min_instance_count", `{"scaling": {"minInstanceCount": 1}, "description": "unmasked"}`)
	read := c.get(runV1+"/services/web").has("metadata annotations run.googleapis.com/minScale", "1", "status observedGeneration", "2",
		"metadata annotations run.googleapis.com/description", "", "status conditions 0 status", "True")

	// Writing back what was read makes no revision, and still shows the old status.
	c.ok("PUT", runV1+"/services/web", read.text).has("metadata generation", "3", "status observedGeneration", "2", "spec", read.at("spec"))
	c.get(web+"/revisions").has("revisions 1", "")
	c.get("run.googleapis.com/v1/projects/demo/locations/-/services").has("items 0 metadata name", "web")
}

func TestV1ReadsAnOperationInItsOwnShape(t *testing.T) {
	c := newCloud(t, sandbox.Options{})
	id := c.ok("POST", runV1+"/services", knative("", "")).at("metadata annotations run.googleapis.com/operation-id")
	c.ok("POST", "us-central1-run.googleapis.com/v1/"+location+"/operations/"+id+":wait", "").
		has("response metadata name", "web", "response status conditions 0 status", "True")
}

func TestLaunchStageIsPermissionOnInputAndNeedOnOutput(t *testing.T) {
	const beta, stage = `, "annotations": {"run.googleapis.com/launch-stage": "BETA"}`, "metadata annotations run.googleapis.com/launch-stage"
	const mesh = `"metadata": {"annotations": {"run.googleapis.com/mesh": "m"}},`
	c := newCloud(t, sandbox.Options{})
	c.ok("POST", runV1+"/services", knative(beta, "")).has(stage, "")
	c.get(web).has("launchStage", "GA")
	c.refuses("PUT", runV1+"/services/web", knative("", mesh), 400, "launch stage")
	c.ok("PUT", runV1+"/services/web", knative(beta, mesh)).has(stage, "BETA")
	c.get(web).has("launchStage", "BETA")
	c.refuses("PATCH", web+"?updateMask=launchStage", `{}`, 400, "launch stage")
}

func TestEqualCPUKeepsItsSpellingAndRevision(t *testing.T) {
	c := withWeb(t, sandbox.Options{})
	const limits = `{"template": {"timeout": "300.0s", "containers": [{"image": "gcr.io/cloudrun/hello", "resources": {"cpuIdle": true, "limits": {"cpu": "%s"}}}]}}`
	first := c.get(web).at("latestReadyRevision")
	c.ok("PATCH", web, fmt.Sprintf(limits, "1"))
	c.get(web).has("template containers 0 resources limits cpu", "1000m", "latestReadyRevision", first)
	c.ok("PATCH", web, fmt.Sprintf(limits, "2"))
	c.get(web+"/revisions").has("revisions 1 containers 0 resources limits cpu", "2")
}

func TestRevisionNameCannotBeReused(t *testing.T) {
	c := newCloud(t, sandbox.Options{})
	const named = `{"template": {"revision": "web-one", "containers": [{"image": "%s"}]}}`
	c.ok("POST", runV2+"/services?serviceId=web", fmt.Sprintf(named, "a"))
	c.ok("PATCH", web, fmt.Sprintf(named, "a"))
	c.refuses("PATCH", web, fmt.Sprintf(named, "b"), 409, "Revision named 'web-one' with different configuration already exists.")
	c.refuses("DELETE", web+"/revisions/web-one", "", 400, "cannot be directly deleted")
	c.ok("PATCH", web, image("b"))
	c.get(web)
	c.ok("DELETE", runV1+"/revisions/web-one", "")
}

func TestFailedRevisionLeavesTheOldOneServing(t *testing.T) {
	c := withWeb(t, sandbox.Options{})
	serving := c.get(web).at("latestReadyRevision")
	operation := c.ok("PATCH", web, image("app:crash")).at("name")
	c.get("run.googleapis.com/v2/"+operation).has("done", "true", "error code", "13", "response", "")
	c.get(web).has("terminalCondition state", "CONDITION_FAILED", "generation", "2", "observedGeneration", "1", "reconciling", "", "latestReadyRevision", serving)
	c.get(runV1+"/services/web").has("status observedGeneration", "2", "status conditions 0 reason", "HealthCheckContainerError")
}

func TestValidateOnlyStoresNothing(t *testing.T) {
	c := newCloud(t, sandbox.Options{})
	c.ok("POST", runV2+"/services?serviceId=web&validateOnly=true", hello).has("metadata template timeout", "300s")
	c.ok("POST", runV1+"/services?dryRun=all", knative("", "")).has("spec template spec timeoutSeconds", "300")
	c.refuses("GET", web, "", 404, "of kind 'SERVICE' in region 'us-central1'")
}

func TestRolloutTakesItsTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCloud(t, sandbox.Options{Rollout: time.Hour})
		operation := "run.googleapis.com/v2/" + c.ok("POST", runV2+"/services?serviceId=web", hello).at("name")
		c.ok("POST", operation+":wait", `{"timeout": "0.01s"}`).has("done", "")
		c.get(web).has("reconciling", "true")
		c.ok("DELETE", runV1+"/services/web", "").has("status", "Success")
		c.refuses("GET", web, "", 404, "NOT_FOUND")
		c.refuses("POST", runV1+"/services", knative("", ""), 409, "already exists")

		c = newCloud(t, sandbox.Options{Rollout: 20 * time.Millisecond})
		operation = "run.googleapis.com/v2/" + c.ok("POST", runV2+"/workerPools?workerPoolId=pool", hello).at("name")
		c.ok("POST", operation+":wait", "").has("done", "true", "response instanceSplitStatuses 0 percent", "100")
	})
}

func TestDomainMappingWaitsForItsCertificate(t *testing.T) {
	const mappings = "us-central1-run.googleapis.com/apis/domains.cloudrun.com/v1/namespaces/demo/domainmappings"
	c := withWeb(t, sandbox.Options{})
	c.ok("POST", mappings, `{"apiVersion": "domains.cloudrun.com/v1", "kind": "DomainMapping", "metadata": {"name": "www.example.com"}, "spec": {"routeName": "web"}}`)
	c.get(mappings+"/www.example.com").has("status conditions 0 status", "Unknown", "status conditions 0 reason", "CertificatePending", "spec certificateMode", "AUTOMATIC")
	c.ok("DELETE", mappings+"/www.example.com", "")
	c.get(mappings).has("items", "")
}

func TestWriteQuotaIsPerRegion(t *testing.T) {
	c := withWeb(t, sandbox.Options{WritesPerMinute: 1})
	c.refuses("PATCH", web, hello, 429, "RATE_LIMIT_EXCEEDED")
	c.get(web)
	c.ok("POST", strings.Replace(runV2, "us-central1", "us-east1", 1)+"/services?serviceId=web", hello)
}
