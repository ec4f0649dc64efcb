package deploy

import (
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/cli/client"
	"github.com/dm-gateway/gateway/internal/cli/session"
	"github.com/dm-gateway/gateway/internal/cli/tty"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/template"
)

const webService = "providers/run-v2/services/web?location=us-central1"

func webConfig(image string) string {
	return `resources:
- name: web
  type: gcp-types/run-v2:projects.locations.services
  properties: {location: us-central1, template: {containers: [{image: ` + image + `}]}}
`
}

// hesitant is a user who lets something happen between reading the question and saying yes.
type hesitant struct {
	meanwhile func()
	keyboard  io.Writer
}

func (h hesitant) Write(text []byte) (int, error) {
	if !strings.Contains(string(text), "[y/N]") {
		return len(text), nil
	}
	h.meanwhile()
	_, err := io.WriteString(h.keyboard, "y\n")
	return len(text), err
}

// asking returns a session for the deployment shop, whose one question is answered after meanwhile has run.
func asking(t *testing.T, meanwhile func(*gatewaytest.Gateway)) (*session.Session, *client.Client, *gatewaytest.Gateway) {
	g := gatewaytest.Start(t, gatewaytest.Options{Open: true})
	g.Deploy("shop", webConfig("web-1"))
	stdin, keyboard, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = errors.Join(stdin.Close(), keyboard.Close()) })
	user := hesitant{func() { meanwhile(g) }, keyboard}
	p := &session.Session{Deployment: "shop", Stdin: stdin, Stdout: &tty.Screen{Out: io.Discard}, Stderr: &tty.Screen{Out: user}}
	return p, &client.Client{Base: g.URL, Project: g.Project, Transport: http.DefaultTransport}, g
}

func TestApplyMakesOnlyThePlanThatWasShown(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile    func(*gatewaytest.Gateway)
		image, fails string
	}{
		"nothing happens": {func(*gatewaytest.Gateway) {}, "web-2", ""},
		"someone previews another config": {func(g *gatewaytest.Gateway) {
			g.Apply("shop", model.Request{Source: &template.Source{Config: webConfig("web-3")}, Preview: true})
		}, "web-2", ""},
		"someone applies another config": {func(g *gatewaytest.Gateway) { g.Deploy("shop", webConfig("web-3")) }, "web-3", "PLAN_OUT_OF_DATE"},
		"someone changes the field": {func(g *gatewaytest.Gateway) {
			g.OK(http.MethodPatch, webService, `{"properties": {"template": {"containers": [{"image": "hotfix"}]}}}`)
		}, "hotfix", "changed since the plan"},
	} {
		t.Run(name, func(t *testing.T) {
			p, api, g := asking(t, c.meanwhile)
			u := update{Session: p, request: model.Request{Source: &template.Source{Config: webConfig("web-2")}}}
			if err := u.run(t.Context(), api); (err != nil) != (c.fails != "") || err != nil && !strings.Contains(err.Error(), c.fails) {
				t.Errorf("got error %v, want %q", err, c.fails)
			}
			g.OK(http.MethodGet, webService, nil).Has("properties.template.containers[0].image", c.image)
		})
	}
}

func TestDestroyRefusesADeploymentThatChangedSinceItsPlan(t *testing.T) {
	p, api, g := asking(t, func(g *gatewaytest.Gateway) { g.Deploy("shop", webConfig("web-2")) })
	if err := destroy(t.Context(), p, api, model.Request{}, false); err == nil || !strings.Contains(err.Error(), "has changed since") {
		t.Errorf("got error %v", err)
	}
	g.OK(http.MethodGet, webService, nil)
}

func TestDecliningLeavesSomeoneElsesPreviewAlone(t *testing.T) {
	p, api, g := asking(t, nil)
	preview := g.Apply("shop", model.Request{Source: &template.Source{Config: webConfig("web-3")}, Preview: true})
	nothing, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	defer nothing.Close()
	p.Stdin = nothing
	p.Stderr = &tty.Screen{Out: io.Discard}
	u := update{Session: p, request: model.Request{Source: &template.Source{Config: webConfig("web-2")}}}
	if err := u.run(t.Context(), api); !errors.Is(err, session.ErrDeclined) {
		t.Fatalf("got error %v", err)
	}
	g.OK(http.MethodGet, "deployments/shop/plans", nil).Has("plans[*].id", preview.Provenance.Plan)
	g.Apply("shop", model.Request{})
	g.OK(http.MethodGet, webService, nil).Has("properties.template.containers[0].image", "web-3")
}
