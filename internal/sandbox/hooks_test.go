package sandbox_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

func TestCallsTellWritesFromReads(t *testing.T) {
	c := withWeb(t, sandbox.Options{Record: true})
	c.ok("PATCH", web+"?validateOnly=true", hello)
	c.ok("POST", "cloudresourcemanager.googleapis.com/v1/projects/demo:getIamPolicy", "")
	c.send("GET", "nowhere.example/x", "")
	var got []string
	for _, call := range c.Calls() {
		got = append(got, fmt.Sprint(call.MethodID, " ", call.Write, " ", call.Status))
	}
	equal(t, strings.Join(got, "; "), "run.projects.locations.services.create true 200; run.projects.locations.services.patch false 200; "+
		"cloudresourcemanager.projects.getIamPolicy false 200;  false 404")
	c.ResetCalls()
	equal(t, len(c.Calls()), 0)
}

func TestFaults(t *testing.T) {
	c := withWeb(t, sandbox.Options{})
	c.Inject(sandbox.Fault{MethodID: `services\.patch$`, Skip: 1, Times: 1, Status: 429})
	c.ok("PATCH", web, hello)
	c.refuses("PATCH", web, hello, 429, "RESOURCE_EXHAUSTED")
	c.get(web).has("generation", "2")

	c.Inject(sandbox.Fault{Times: 1, Status: 502, Body: "<html>", AfterActing: true})
	c.refuses("PATCH", web, hello, 502, "<html>")
	c.Inject(sandbox.Fault{Times: 1, Cut: true})
	equal(t, c.send("PATCH", web, hello).body, nil)
	c.Inject(sandbox.Fault{Times: 1, Hang: true})
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	c.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, http.MethodDelete, "/"+web, nil))
	c.get(web).has("generation", "4")

	pattern := func() (statuses string) {
		c.ClearFaults()
		c.Inject(sandbox.Fault{Rate: 0.5, Seed: 7, Status: 503})
		for range 20 {
			statuses += fmt.Sprint(c.send("GET", web, "").status)
		}
		return statuses
	}
	first := pattern()
	equal(t, strings.Contains(first, "200") && strings.Contains(first, "503") && first == pattern(), true)
}

func TestBeforeCanLandAnOutsideWrite(t *testing.T) {
	c := withWeb(t, sandbox.Options{})
	read, landed := c.get(web), false
	c.Before(func(call sandbox.Call) {
		if call.Write && !landed {
			landed = true
			c.ok("PATCH", web, image("outside"))
		}
	})
	c.refuses("PATCH", web, read.text, 409, "ABORTED")
}

func TestRequireToken(t *testing.T) {
	c := newCloud(t, sandbox.Options{RequireToken: true})
	c.refuses("GET", web, "", 401, "UNAUTHENTICATED")
	c.get("run.googleapis.com/$discovery/rest?version=v2").has("id", "run:v2")
}

func TestDescribedFieldsAndAPIsAreServed(t *testing.T) {
	c := newCloud(t, sandbox.Options{})
	const body = `{"flavour": "mint", "template": {"containers": [{"image": "a"}]}}`
	c.refuses("POST", runV2+"/services?serviceId=web", body, 400, "flavour")
	description := string(must(discovery.EmbeddedJSON("run", "v2")))
	must(0, c.Describe([]byte(strings.ReplaceAll(description, `"sshEnabled"`, `"flavour":{"type":"string"},"sshEnabled"`))))
	c.ok("POST", runV2+"/services?serviceId=web", body)
	c.get(web).has("flavour", "mint")
	c.get("www.googleapis.com/discovery/v1/apis/run/v2/rest").has("schemas GoogleCloudRunV2Service properties flavour type", "string")

	// This one has no flat paths either.
	chores := strings.NewReplacer("cloudtasks", "chores", `"flatPath"`, `"unused"`).Replace(string(must(discovery.EmbeddedJSON("cloudtasks", "v2"))))
	must(0, c.Describe([]byte(chores)))
	const queues = "chores.googleapis.com/v2/" + location + "/queues"
	c.ok("POST", queues, `{"name": "`+location+`/queues/q"}`)
	c.get(queues).has("queues 0 name", location+"/queues/q")
	c.get("chores.googleapis.com/$discovery/rest?version=v2").has("name", "chores")
}

func TestStateSurvivesAKilledWriter(t *testing.T) {
	options := sandbox.Options{StateFile: filepath.Join(t.TempDir(), "new", "state")}
	operation := newCloud(t, options).ok("POST", runV2+"/services?serviceId=web", hello).at("name")
	file := must(os.OpenFile(options.StateFile, os.O_APPEND|os.O_WRONLY, 0))
	must(file.WriteString(`{"half a line`))
	must(0, file.Close())

	c := newCloud(t, options)
	c.get("run.googleapis.com/v2/"+operation).has("done", "true")
	c.ok("PATCH", web, image("second"))
	newCloud(t, options).get(web).has("observedGeneration", "2", "template maxInstanceRequestConcurrency", "80")
}

func TestSandboxesShareAStateFile(t *testing.T) {
	const topics = "pubsub.googleapis.com/v1/projects/demo/topics/"
	options := sandbox.Options{StateFile: filepath.Join(t.TempDir(), "state")}
	var writers sync.WaitGroup
	for _, name := range []string{"first", "second"} {
		c := newCloud(t, options)
		c.ok("PUT", topics+name, "")
		writers.Go(func() {
			for i := range 1100 { // enough for a rewrite
				equal(t, c.send("PATCH", topics+name, fmt.Sprintf(`{"updateMask": "labels.n%d", "topic": {"labels": {"n%[1]d": "v%d"}}}`, i%3, i)).status, 200)
			}
		})
	}
	writers.Wait()
	c := newCloud(t, options)
	for _, name := range []string{"first", "second"} {
		c.get(topics+name).has("labels", "map[n0:v1098 n1:v1099 n2:v1097]")
	}
	equal(t, strings.Count(string(must(os.ReadFile(options.StateFile))), "\n") < 1000, true)
}

func TestForeignStateFileIsLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notes")
	must(0, os.WriteFile(path, []byte("mine"), 0o600))
	if _, err := sandbox.New(sandbox.Options{StateFile: path}); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v, want an error that names the file", err)
	}
	equal(t, string(must(os.ReadFile(path))), "mine")
}
