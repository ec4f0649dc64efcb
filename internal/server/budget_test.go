package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/template"
)

func startWithSmallBudget(t *testing.T) *gatewaytest.Gateway {
	t.Parallel()
	return gatewaytest.Start(t, gatewaytest.Options{App: app.Options{Memory: budget.Options{Limit: 128 * budget.MiB}}})
}

// paddedTopics is a request for so many topics, with a comment of so many bytes.
func paddedTopics(count, padding int) model.Request {
	config := "# " + strings.Repeat("x", padding) + "\nresources:\n"
	for i := range count {
		config += fmt.Sprintf("- {name: topic-%03d, type: gcp-types/pubsub-v1:projects.topics, properties: {labels: {n: n%[1]d}}}\n", i)
	}
	return model.Request{Source: &template.Source{Config: config}}
}

func memoryMetric(t *testing.T, g *gatewaytest.Gateway, name string) (size float64) {
	_, rest, _ := strings.Cut(string(g.OK(http.MethodGet, "/metrics", nil).Body), "\ngateway_memory_"+name+" ")
	if _, err := fmt.Sscan(rest, &size); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return size
}

func TestRequestsThatCanNeverFitAreRefused(t *testing.T) {
	g := startWithSmallBudget(t)
	for _, padding := range []int{4 << 20, 9 << 20} { // too large as a config, and as a body
		for _, verb := range []string{"plan", "apply"} {
			g.Call(http.MethodPost, "deployments/big:"+verb, paddedTopics(1, padding)).
				Want(http.StatusRequestEntityTooLarge, model.CodeOverBudget, "needs a memory budget of at least", "128MiB")
		}
	}
	g.Call(http.MethodGet, "deployments/big", nil).Want(http.StatusNotFound)
}

func TestAPlanWaitsForMemoryAndKeepsItsBody(t *testing.T) {
	g := startWithSmallBudget(t)
	reading, proceed := make(chan struct{}), make(chan struct{})
	hold := sync.OnceFunc(func() {
		close(reading)
		<-proceed
	})
	g.Sandbox.Before(func(sandbox.Call) { hold() })
	var plans sync.WaitGroup
	plan := func() {
		g.Call(http.MethodPost, "deployments/big:plan", paddedTopics(1, 1<<20)).Has("changes[0].resource", "topic-000")
	}
	plans.Go(plan)
	<-reading
	plans.Go(plan)
	for memoryMetric(t, g, `waiters{lane="large"}`) == 0 {
		time.Sleep(time.Millisecond)
	}
	g.OK(http.MethodGet, "deployments", nil)
	close(proceed)
	plans.Wait()
}

func TestLargeReadsAreWholeAndTakeLittleMemory(t *testing.T) {
	const count = 400
	g := startWithSmallBudget(t)
	request := paddedTopics(count, 0)
	op := g.Deploy("big", request.Source.Config)
	g.Stop()
	g = gatewaytest.Start(t, g.Options)

	var listed struct{ Resources []model.Resource }
	g.OK(http.MethodGet, "deployments/big/resources", nil).Into(&listed)
	var progress struct {
		Name  string
		Steps []model.Step
	}
	g.OK(http.MethodGet, "operations/"+op.Name+"?steps=true", nil).Into(&progress)
	if len(listed.Resources) != count || len(progress.Steps) != count || progress.Name != op.Name {
		t.Fatalf("%d resources, and %d steps of %q", len(listed.Resources), len(progress.Steps), progress.Name)
	}
	for i, r := range listed.Resources {
		if name := fmt.Sprintf("topic-%03d", i); r.Name != name || progress.Steps[i].Resource != name {
			t.Fatalf("resource %s and step %s are in the place of %s", r.Name, progress.Steps[i].Resource, name)
		}
	}
	expanded := g.OK(http.MethodGet, "deployments/big/manifests/"+op.Manifest, nil).Text("expandedConfig")
	got, _ := document.Parse("expandedConfig", []byte(expanded))
	want, _ := document.Parse("config", []byte(request.Source.Config))
	if diff := cmp.Diff(want.Value(), got.Value()); diff != "" {
		t.Error(diff)
	}
	if largest := memoryMetric(t, g, "largest_bytes"); largest > float64(2*budget.MiB) {
		t.Errorf("a read reserved %.0f bytes", largest)
	}
}
