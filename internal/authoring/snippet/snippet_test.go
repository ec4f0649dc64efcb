package snippet_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/authoring/snippet"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/template"
)

func served(g *gatewaytest.Client, typeName string) string {
	name, collection, _ := strings.Cut(strings.TrimPrefix(typeName, "gcp-types/"), ":")
	var described provider.Description
	g.OK(http.MethodGet, "providers/"+name+"/"+url.PathEscape(collection)+":describe", nil).Into(&described)
	return described.Snippet
}

func TestEachCommonTypesSnippetDeploys(t *testing.T) {
	if count := len(snippet.Examples()); count < 40 {
		t.Errorf("only %d types have an example", count)
	}
	// Deployment Manager's configs mostly have these versions, which borrow another's example.
	types := []string{
		"gcp-types/cloudresourcemanager-v1:virtual.projects.iamMemberBinding", "gcp-types/compute-beta:instances", "gcp-types/container-v1beta1:projects.locations.clusters",
		"gcp-types/sqladmin-v1beta4:instances", "gcp-types/sqladmin-v1beta4:databases", "gcp-types/sqladmin-v1beta4:users",
	}
	for _, example := range snippet.Examples() {
		types = append(types, example.Type)
	}
	gateway := gatewaytest.Start(t, gatewaytest.Options{})
	for i, typeName := range types {
		t.Run(strings.TrimPrefix(typeName, "gcp-types/"), func(t *testing.T) {
			t.Parallel()
			g := gateway.As(t, gateway.Options.App.Token)
			g.Project = fmt.Sprint("project-", i)
			config := served(g, typeName)
			if !strings.Contains(config, "- name: example-") || !strings.Contains(config, "type: "+typeName+"\n") {
				t.Fatalf("the snippet is no example of the type:\n%s", config)
			}
			g.Deploy("pasted", config)
			var plan model.Plan
			g.OK(http.MethodPost, "deployments/pasted:plan", model.Request{Source: &template.Source{Config: config}}).Into(&plan)
			if len(plan.Changes) > 0 || len(plan.Warnings) > 0 {
				t.Errorf("the next plan has %+v, and warns %+v", plan.Changes, plan.Warnings)
			}
			g.Destroy("pasted")
		})
	}
}

func TestOtherTypesMarkWhatMustBeFilledIn(t *testing.T) {
	g := gatewaytest.Start(t, gatewaytest.Options{}).Client
	for typeName, want := range map[string][]string{
		"eventarc-v1:triggers":                     {"    location: us-central1\n", "    destination: {}  # FILL_IN\n", "    # labels: {}\n"},
		"privateca-v1:caPools":                     {"    tier: FILL_IN  # ENTERPRISE | DEVOPS\n"},
		"networkservices-v1:tlsRoutes":             {"    rules:\n    - action:\n        destinations:\n        - serviceName: FILL_IN\n      matches: []  # FILL_IN\n"},
		"bigtableadmin-v2:tables":                  {"    instance: FILL_IN\n"},
		"storage-v1:notifications":                 {"    bucket: FILL_IN\n", "    topic: FILL_IN\n"},
		"compute-v1:vpnTunnels":                    {"    region: us-central1\n"},
		"run-v2:virtual.services.iamMemberBinding": {"    location: us-central1\n", "    service: FILL_IN\n", "    role: roles/FILL_IN\n"},
		"compute-v1:compute.instances.stop":        {"  action: gcp-types/compute-v1:compute.instances.stop\n", "    zone: us-central1-a\n"},
	} {
		got := served(g, typeName)
		for _, part := range want {
			if !strings.Contains(got, part) {
				t.Errorf("the snippet of %s lacks %q:\n%s", typeName, part, got)
			}
		}
	}
	if got := served(g, "compute-v1:machineTypes"); got != "" {
		t.Errorf("a type with no create offers:\n%s", got)
	}
}

func TestEverySkeletonIsYAML(t *testing.T) {
	catalog, err := provider.NewCatalog(provider.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"eventarc-v1", "dataproc-v1", "privateca-v1", "iam-v1", "dns-v1", "networkservices-v1", "logging-v2"} {
		p, err := catalog.Builtin(t.Context(), name)
		if err != nil {
			t.Fatal(err)
		}
		for _, typ := range p.Types() {
			described := typ.Describe()
			config := snippet.For(&described)
			if root, problems := document.Parse(typ.Name(), []byte(config)); problems != nil || config != "" && len(root.Repeats) > 0 {
				t.Errorf("%v in:\n%s", problems, config)
			}
		}
	}
}
