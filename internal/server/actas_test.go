package server_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/template"
)

const (
	deployer      = "deployer@test-project.iam.gserviceaccount.com"
	otherDeployer = "deployer@other-project.iam.gserviceaccount.com"
	ownToken      = "stand-in-token"
)

// signatures stands before the sandbox. It gives each account its address as its token, and notes who made each call.
type signatures struct {
	cloud http.Handler

	mu      sync.Mutex
	signers []string
	issued  int
	life    time.Duration
	refusal int
	// hold, if set, is told of each create, which then waits until its caller has gone.
	hold chan struct{}
}

func (s *signatures) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	signer := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	account, asksForToken := strings.CutSuffix(filepath.Base(r.URL.Path), ":generateAccessToken")
	s.mu.Lock()
	life, refusal, hold := s.life, s.refusal, s.hold
	if asksForToken {
		s.issued++
	} else {
		s.signers = append(s.signers, signer)
	}
	s.mu.Unlock()
	switch {
	case hold != nil && r.Method == http.MethodPut:
		hold <- struct{}{}
		<-r.Context().Done()
	case !asksForToken:
		s.cloud.ServeHTTP(w, r)
	case refusal != 0 || signer != ownToken:
		w.WriteHeader(max(refusal, http.StatusForbidden))
		fmt.Fprint(w, `{"error": {"message": "No such account."}}`)
	default:
		_ = json.NewEncoder(w).Encode(map[string]any{"accessToken": account, "expireTime": time.Now().Add(life)})
	}
}

func (s *signatures) set(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// want checks who has signed calls, and how many tokens were asked for, since it last did.
func (s *signatures) want(t *testing.T, issued int, signers ...string) {
	t.Helper()
	s.set(func() {
		if got := slices.Compact(s.signers); !slices.Equal(got, signers) || s.issued != issued {
			t.Errorf("calls were signed by %q after %d tokens, want %q after %d", got, s.issued, signers, issued)
		}
		s.signers, s.issued = nil, 0
	})
}

func withAccounts(t *testing.T) (*gatewaytest.Gateway, *signatures) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "access.yaml")
	err := os.WriteFile(file, []byte(`
tokens: [{name: editor, token: `+editor+`}]
grants: [{role: editor, projects: [test-project], members: ["token:editor"]}]
projects:
  test-project: {actAs: `+deployer+`}
  other-project: {actAs: `+otherDeployer+`}
`), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	cloud := &signatures{cloud: gatewaytest.NewSandbox(t, sandbox.Options{}), life: time.Hour}
	return gatewaytest.Start(t, gatewaytest.Options{App: app.Options{AccessFile: file, Sandbox: cloud}}), cloud
}

func TestEveryCallForAProjectIsMadeAsItsAccount(t *testing.T) {
	g, cloud := withAccounts(t)
	dev := g.As(t, editor)
	dev.OK("POST", "providers/run-v2/services"+at, service)
	dev.OK("POST", "providers/run-v2/services/web:modifyIamPolicy"+at, `{"add": [{"role": "roles/run.invoker", "members": ["allUsers"]}]}`)
	dev.Deploy("shop", config)
	dev.OK("GET", "deployments/shop:drift", nil)
	dev.Destroy("shop")
	dev.Call("GET", "importable", nil)
	cloud.want(t, 1, deployer)

	// What a body may use is now for Google to say.
	g.OK("PUT", "/v1/projects/other-project/providers/pubsub-v1/projects.topics/events", `{"properties": {}}`)
	cloud.want(t, 1, otherDeployer)
	dev.OK("PUT", "providers/pubsub-v1/projects.subscriptions/reader", `{"properties": {"topic": "projects/other-project/topics/events"}}`)
	cloud.want(t, 0, deployer)

	g.OK("GET", "/v1/projects/third-project/providers/pubsub-v1/projects.topics", nil)
	cloud.want(t, 0, ownToken)
	g.Call("GET", "/v1/projects/"+sandbox.ProjectNumber(g.Project)+"/providers/pubsub-v1/projects.topics", nil).Want(400, "by its id")
	cloud.want(t, 0)
}

func TestATokenIsRenewedWhenItNearsExpiry(t *testing.T) {
	g, cloud := withAccounts(t)
	cloud.set(func() { cloud.life = time.Minute })
	for range 2 {
		g.OK("GET", "providers/pubsub-v1/projects.topics", nil)
	}
	cloud.want(t, 2, deployer)
}

func TestARefusedTokenIsNoAnswerAboutTheResource(t *testing.T) {
	g, cloud := withAccounts(t)
	cloud.set(func() { cloud.refusal = http.StatusNotFound })
	g.Call("GET", "providers/pubsub-v1/projects.topics/t", nil).Want(403, "cannot act as "+deployer, "serviceAccountTokenCreator")
	cloud.want(t, 1)
}

func TestAResumedOperationKeepsItsAccount(t *testing.T) {
	g, cloud := withAccounts(t)
	held := make(chan struct{})
	cloud.set(func() { cloud.hold = held })
	operation := g.OK("POST", "deployments/shop:apply", model.Request{Source: &template.Source{Config: config}}).Text("name")
	<-held
	g.Stop()
	cloud.want(t, 1, deployer)

	cloud.set(func() { cloud.hold = nil })
	g.Options.App.AccessFile = ""
	if op := gatewaytest.Start(t, g.Options).Wait(operation); len(op.Errors) > 0 {
		t.Fatal(op.Errors)
	}
	cloud.want(t, 1, deployer)
}
