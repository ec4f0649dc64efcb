package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/template"
)

const corpusDiscoverySample = 20

var errNotDeployed = errors.New("it does not deploy")

// TestCorpusDiscovery has public configs applied, abandoned, discovered, acquired and destroyed. Like
// TestCorpusLifeCycle, it takes all of them where the mirrors are named, and otherwise a sample.
func TestCorpusDiscovery(t *testing.T) {
	cases, load := corpusCases(t)
	if os.Getenv(corpusMirrors) == "" {
		cases = cases[:min(len(cases), corpusDiscoverySample)]
	}
	outcomes := make([]string, len(cases))
	t.Cleanup(func() { t.Logf("outcomes: %v", countOutcomes(outcomes)) })
	for i, c := range cases {
		t.Run(c.ID, func(t *testing.T) {
			t.Parallel()
			source := load(t, c)
			filled := source
			filled.Config = corpusFill(source.Config)
			err := corpusRoundTrip(t, filled, corpusGiven[c.ID])
			if errors.Is(err, errNotDeployed) && filled.Config != source.Config {
				err = corpusRoundTrip(t, source, corpusGiven[c.ID])
			}
			outcomes[i] = "failed"
			switch {
			case errors.Is(err, errNotDeployed) && corpusFailures[c.ID] != "":
				outcomes[i] = "not-deployed"
				return
			case err == nil:
				outcomes[i] = "passed"
			}
			if want := corpusUndiscovered(c.ID); (want != "") != (err != nil) || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("got the error %v; want %q", err, want)
			}
		})
	}
}

// corpusUndiscovered gives a part of the error of a config that deploys, and does not make the round trip.
func corpusUndiscovered(id string) string {
	for _, known := range []struct{ ids, left string }{
		// These make something outside any project.
		{`access_level$`, "/accessPolicies/"},
		{`folders-folder$|folder_logsink|iam_35_members$`, "/folders/"},
		{`org_logsink|organization_custom_role$`, "/organizations/"},
		{`billingaccount_logsink|integration-logsink$`, "/billingAccounts/"},
		// Keys are never deleted, and neither a queue's tasks nor enabled APIs are discovered.
		{`cloudkms-python-config$|kms-examples-kms$`, "/keyRings/"},
		{`cloud_tasks_task$`, "/tasks/"},
		{`serviceusage-v1-enable$`, "/services/"},
	} {
		if regexp.MustCompile(known.ids).MatchString(id) {
			return known.left
		}
	}
	return ""
}

func corpusRoundTrip(t *testing.T, source template.Source, given string) error {
	g := gatewaytest.Start(t, gatewaytest.Options{})
	g.Project = "my-project"
	defer g.Stop()
	if given != "" {
		g.Deploy("given", "resources: ["+given+"]")
	}
	before := g.Sandbox.Resources()
	grants := corpusProjectGrants(g)
	if created := g.Apply("dep", model.Request{Source: &source}); len(created.Errors) > 0 {
		return fmt.Errorf("%w: %w", errNotDeployed, created.Errors)
	}
	g.Wait(g.OK(http.MethodDelete, "deployments/dep?deletePolicy=ABANDON", nil).Text("name"))

	// A search is of one project, and a few configs make resources in a second.
	projects := []string{"my-project"}
	for _, other := range []string{"other-project", "isolated-project"} {
		if strings.Contains(source.Config, other) {
			projects = append(projects, other)
		}
	}
	for _, g.Project = range projects {
		if err := corpusTakeOver(g); err != nil {
			return err
		}
	}
	g.Project = projects[0]
	if err := corpusLeaves(g, before); err != nil {
		return err
	}
	if left := corpusProjectGrants(g); !slices.Equal(left, grants) {
		return fmt.Errorf("grants left behind: %s", left)
	}
	return nil
}

// corpusTakeOver discovers a project, acquires that with no write, and destroys it.
func corpusTakeOver(g *gatewaytest.Gateway) error {
	g.Sandbox.ResetCalls()
	var found model.Discovery
	g.OK(http.MethodGet, "deployments:discover", nil).Into(&found)
	if len(found.Unread) > 0 {
		return fmt.Errorf("unread: %v", found.Unread)
	}
	request := model.Request{Source: &template.Source{Config: found.Config}, Policy: model.Policy{Create: model.AcquireOnly}}
	if acquired := g.Apply("found", request); len(acquired.Errors) > 0 {
		return fmt.Errorf("acquire: %w", acquired.Errors)
	}
	if writes := g.Writes(); len(writes) > 0 {
		return fmt.Errorf("wrote: %s", writes[0])
	}
	return corpusSettlesAndGoes(g, "found", model.Request{Source: request.Source})
}

func corpusProjectGrants(g *gatewaytest.Gateway) (grants []string) {
	var policy struct {
		Bindings []struct {
			Role    string
			Members []string
		}
	}
	g.OK(http.MethodGet, "providers/cloudresourcemanager-v1/projects/my-project:getIamPolicy", nil).Into(&policy)
	for _, b := range policy.Bindings {
		for _, member := range b.Members {
			grants = append(grants, b.Role+" "+member)
		}
	}
	slices.Sort(grants)
	return grants
}
