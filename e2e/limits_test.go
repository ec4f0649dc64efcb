package e2e

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/testenv"
)

// limitsPatience only tells a refusal from a hang, on however busy a machine.
const limitsPatience = 90 * time.Second

// capMemory kills a gateway that outgrows 1 GiB. A resource limit would not do: the race detector maps terabytes.
func capMemory(t *testing.T, p *gatewayProcess) {
	status := fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid)
	if _, err := os.Stat(status); err != nil {
		testenv.Missing(t, "/proc")
	}
	allowed := 1 << 10
	if build, ok := debug.ReadBuildInfo(); ok && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		allowed *= 3
	}
	var watch sync.WaitGroup
	t.Cleanup(watch.Wait)
	watch.Go(func() {
		peak := 0
		for ; t.Context().Err() == nil && peak>>10 <= allowed; time.Sleep(20 * time.Millisecond) {
			text, _ := os.ReadFile(status)
			_, line, _ := strings.Cut(string(text), "VmHWM:")
			_, _ = fmt.Sscan(line, &peak)
		}
		if t.Logf("the gateway's memory peaked at %d MiB", peak>>10); peak>>10 > allowed {
			t.Errorf("that is above the cap of %d MiB", allowed)
			p.kill()
		}
	})
}

func repeated(count int, line func(i int) string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(line(i))
	}
	return text.String()
}

func withTemplate(name, content string) model.Request {
	request := requestOf("imports: [{path: " + name + "}]\nresources: [{name: it, type: " + name + "}]")
	request.Source.Imports = []template.Import{{Name: name, Content: content}}
	return request
}

const topicsDescriptor = "https://pubsub.googleapis.com/$discovery/rest?version=v1"

func providerMapping(value string) model.Request {
	return requestOf(fmt.Sprintf(`resources:
- name: mine
  type: deploymentmanager.v2beta.typeProvider
  properties:
    descriptorUrl: %s
    options: {inputMappings: [{location: BODY, fieldName: labels.a, value: %q}]}
- {name: topic, type: "test-project/mine:projects.topics", properties: {labels: {b: %s}}}`, topicsDescriptor, value, strings.Repeat("x", 200_000)))
}

// repeatedReference has one resource repeat another's property. A provider's are known in a plan.
func repeatedReference(size, times int) model.Request {
	return requestOf(fmt.Sprintf(`resources:
- {name: p, type: deploymentmanager.v2beta.typeProvider, properties: {descriptorUrl: %q, description: %s}}
- {name: topic, type: pubsub.v1.topic, properties: {messageStoragePolicy: {allowedPersistenceRegions: [%s]}}}`,
		topicsDescriptor, strings.Repeat("x", size), strings.Repeat("$(ref.p.description), ", times)))
}

func gzipped(piece string, times int) string {
	var packed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = io.WriteString(writer, piece)
	_ = writer.Close()
	return strings.Repeat(packed.String(), times)
}

// streamSpaces answers with more than any limit, and no length.
func streamSpaces(w http.ResponseWriter, _ *http.Request) {
	for chunk := bytes.Repeat([]byte(" "), 1<<20); ; {
		if _, err := w.Write(chunk); err != nil {
			return
		}
	}
}

func TestLimitsRefuseClearlyAndTheGatewayGoesOn(t *testing.T) {
	t.Parallel()
	cloud := startRemoteCloud(t, sandbox.Options{})
	endless := httptest.NewServer(http.HandlerFunc(streamSpaces))
	t.Cleanup(endless.Close)
	cloud.intercept(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/endless") {
			streamSpaces(w, r)
		} else {
			cloud.ServeHTTP(w, r)
		}
	})
	p := cloud.serveTeam(t, "--allow-host="+endless.Listener.Addr().String())
	capMemory(t, p)
	const topics, plan = "providers/pubsub-v1/topics", "POST deployments/big:plan"
	p.OK("POST", topics, `{"name": "small", "properties": {"labels": {"a": "b"}}}`)
	makeSecret(t, cloud, gatewaytest.Project, "large", strings.Repeat("s", 60_000))

	aliases := "resources: []\na0: &a0 [x, x, x, x, x, x, x, x, x]\n" + repeated(12, func(i int) string {
		return fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	})
	topicWith := func(label string) model.Request {
		return requestOf("resources: [{name: topic, type: pubsub.v1.topic, properties: {labels: {a: '" + label + "'}}}]")
	}
	copies := "[" + repeated(40, func(i int) string { return fmt.Sprintf(`{"op": "copy", "from": "/labels", "path": "/labels/%d"},`, i) })
	const test = `{"op": "test", "path": "/labels/a", "value": "b"}`
	jsonPatch := []string{"Content-Type", "application/json-patch+json"}
	for _, c := range []struct {
		name, call string
		body       any
		headers    []string
		status     int
		want       string
	}{
		{"request", plan, strings.Repeat(" ", 17<<20), nil, 413, "at most 16 MiB"},
		{"headers", "GET deployments", nil, []string{"X-Long", strings.Repeat("x", 80<<10)}, 431, "Too Large"},
		{"config", plan, requestOf("#" + strings.Repeat("x", 10<<20)), nil, 400, "10 MB"},
		{"nesting of a config", plan, requestOf(strings.Repeat("[", 200) + "x" + strings.Repeat("]", 200)), nil, 400, "100 levels"},
		{"nesting of a body", "POST " + topics, strings.Repeat("[", 200) + strings.Repeat("]", 200), nil, 400, "100 levels"},
		{"nesting of a patch", "PATCH " + topics + "/small", strings.Repeat(`{"a":`, 9000) + "1" + strings.Repeat("}", 9000), nil, 400, "100 levels"},
		{"values of a patch", "PATCH " + topics + "/small", `{"a": [` + strings.Repeat("0,", 1<<20) + "0]}", nil, 400, "lines and values"},
		{"aliases", plan, requestOf(aliases), nil, 400, "64 MB"},
		{"resources", plan, requestOf(`{"resources": [` + repeated(50_001, func(i int) string { return fmt.Sprintf(`{"name":"r%d","type":"t"},`, i) }) + "null]}"), nil, 400, "50000"},
		{"references", plan, repeatedReference(500_000, 10_000), nil, 400, "32 MiB"},
		{"provider", plan, repeatedReference(1<<20, 0), nil, 400, "1 MiB"},
		{"unknown fields", plan, requestOf("resources: [{name: topic, type: pubsub.v1.topic, properties: {" +
			repeated(5000, func(i int) string { return fmt.Sprintf("f%d: 1, ", i) }) + "}}]"), nil, 400, "50 unknown fields"},
		{"mistakes", plan, requestOf("resources:\n" + repeated(300, func(i int) string { return fmt.Sprintf("- {name: r%d, type: x}\n", i) })), nil, 400, "100 more errors"},
		{"secrets", plan, topicWith(strings.Repeat("$(secret.large)", 20_000)), nil, 400, "32 MiB"},
		{"jq that doubles", plan, providerMapping(`"xxxxxxxx"` + strings.Repeat("|.+.", 29)), nil, 400, "too large"},
		{"jq that repeats", plan, providerMapping(`"x"*5e8`), nil, 400, "labels.a"},
		{"jq that loops", plan, providerMapping(`def f: f; f`), nil, 400, "labels.a"},
		{"jq on a large resource", plan, providerMapping(".resource.properties.labels.b" + strings.Repeat("|.+.", 10)), nil, 400, "128 MiB"},
		{"jq that yields much", plan, providerMapping(`"` + strings.Repeat("x", 7000) + `"` + strings.Repeat("|.+.", 9)), nil, 400, "times the resource's size"},
		{"patch growth", "PATCH " + topics + "/small", copies + test + "]", jsonPatch, 400, "4 MiB"},
		{"patch operations", "PATCH " + topics + "/small", "[" + strings.Repeat(test+",", 1000) + test + "]", jsonPatch, 400, "1000 operations"},
		{"keys of a patch", "PATCH " + topics + "/small", `{"labels": {` + repeated(10_000, func(i int) string { return fmt.Sprintf(`"k%d": "v",`, i) }) + `"a": "c"}}`, nil, 400, "10000 keys"},
		{"members", "POST " + topics + "/small:modifyIamPolicy", `{"add": [{"role": "roles/viewer", "members": [` + strings.Repeat(`"allUsers",`, 3000) + `"allUsers"]}]}`, nil, 400, "3000 members"},
		{"upstream reply", "GET " + topics + "/endless", nil, nil, 502, "32 MiB"},
		{"descriptor", "POST " + typeProviders, map[string]string{"name": "endless", "descriptorUrl": endless.URL}, nil, 400, "64 MiB"},
		{"values of an export", "POST deployments/big:restore", gzipped(strings.Repeat("{},", 1<<16), 192), []string{"Content-Encoding", "gzip"}, 400, "values"},
		{"size of an export", "POST deployments/big:restore", gzipped(strings.Repeat(" ", 1<<20), 2000), []string{"Content-Encoding", "gzip", "Authorization", "Bearer " + editorToken}, 400, "128 MiB"},
		{"filter", "GET /deploymentmanager/v2/projects/test-project/global/deployments?filter=" + strings.Repeat("x", 5000), nil, nil, 400, "4096"},
		{"template nesting", plan, withTemplate("t.jinja", "resources: [{name: again, type: t.jinja}]"), nil, 400, "32"},
		{"template memory", plan, withTemplate("t.py", "def generate_config(c):\n  return 'x' * 2**30"), nil, 400, "TOO_MUCH_MEMORY"},
		{"template result", plan, withTemplate("t.jinja", "#{{ 'x' * 40000000 }}"), nil, 400, "32 MB"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if strings.HasPrefix(c.name, "template") {
				testenv.Require(t, "python3")
			}
			defer time.AfterFunc(limitsPatience, p.kill).Stop()
			method, path, _ := strings.Cut(c.call, " ")
			reply := p.As(t, processToken).Call(method, path, c.body, c.headers...)
			if reply.Status != c.status || !bytes.Contains(reply.Body, []byte(c.want)) || len(reply.Body) > 128<<10 {
				t.Errorf("want %d and a short answer with %q; got %d, %d bytes: %.600s", c.status, c.want, reply.Status, len(reply.Body), reply.Body)
			}
		})
	}
	p.OK("GET", topics+"/small", nil).Has("properties.labels.a", "b")
	p.OK("GET", "deployments?pageSize=1000000000", nil)
	p.Deploy("after", topicWith("b").Source.Config)
}

func TestOneCallersLoadDoesNotStarveAnother(t *testing.T) {
	t.Parallel()
	cloud := startRemoteCloud(t, sandbox.Options{})
	var hanging atomic.Int64
	cloud.intercept(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.URL.Path, "/topics/slow") {
			cloud.ServeHTTP(w, r)
			return
		}
		hanging.Add(1)
		<-r.Context().Done()
	})
	p := cloud.serveTeam(t)
	capMemory(t, p)
	defer time.AfterFunc(limitsPatience, p.kill).Stop()
	topic := func(name string) string { return "resources: [{name: " + name + ", type: pubsub.v1.topic}]" }

	const operationsOfAProject, plansOfACaller = 192, 15
	for i := range operationsOfAProject + 10 {
		beginApply(t, p.As(t, editorToken), fmt.Sprint("d", i), topic(fmt.Sprint("slow", i)))
	}
	waitUntil(t, "the project has its share of operations", func() bool { return hanging.Load() >= operationsOfAProject })

	ctx, hangUp := context.WithCancel(t.Context())
	var plans sync.WaitGroup
	defer plans.Wait()
	defer hangUp()
	for range 3 * plansOfACaller {
		plans.Go(func() {
			request, _ := http.NewRequestWithContext(ctx, http.MethodPost, p.URL+"/v1/projects/test-project/deployments/x:plan",
				strings.NewReader(`{"source": {"config": "`+topic("slow")+`"}}`))
			request.Header.Set("Authorization", "Bearer "+editorToken)
			if response, err := http.DefaultClient.Do(request); err == nil {
				response.Body.Close()
			}
		})
	}
	waitUntil(t, "the caller has their share of plans", func() bool { return hanging.Load() >= operationsOfAProject+plansOfACaller })

	neighbour := p.As(t, neighbourToken)
	neighbour.Project = otherProject
	neighbour.OK("POST", "deployments/quick:plan", requestOf(topic("quick"))).Has("changes[*].action", "CREATE")
	neighbour.Deploy("quick", topic("quick"))
	if under := hanging.Load(); under > operationsOfAProject+plansOfACaller+1 {
		t.Errorf("%d of one caller's operations and plans ran at once", under)
	}
	p.As(t, viewerToken).OK("GET", "operations/"+p.OK("GET", "deployments/d0", nil).Text("operation.name")+"?wait=10ms", nil).Has("status", "RUNNING")
}
