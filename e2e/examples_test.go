package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/template/load"
	"github.com/dm-gateway/gateway/internal/testenv"
)

func TestExamplesDeploySettleAndDelete(t *testing.T) {
	t.Parallel()
	configs, err := filepath.Glob(filepath.Join(testenv.Root(t), "examples", "*", "config.yaml"))
	if err != nil || len(configs) == 0 {
		t.Fatalf("no examples were found: %v", err)
	}
	for _, config := range configs {
		t.Run(filepath.Base(filepath.Dir(config)), func(t *testing.T) {
			t.Parallel()
			found, err := load.Read(config, "")
			if err != nil {
				t.Fatal(err)
			}
			source := found.Source
			if len(source.Imports) > 0 {
				testenv.Require(t, "python3")
			}
			g := gatewaytest.Start(t, gatewaytest.Options{Sandbox: sandbox.Options{RequireToken: true, EventualConsistency: true}})
			op := g.Deploy("example", source.Config, source.Imports...)
			if url := g.OK("GET", "deployments/example/manifests/"+op.Manifest, nil).Text("outputs[0].value"); !strings.HasPrefix(url, "https://") {
				t.Errorf("the first output is %q, not the service's URL", url)
			}
			g.OK("POST", "deployments/example:plan", model.Request{Source: &source}).Has("changes[*].resource", "")
			g.Destroy("example")
			if left := g.Sandbox.Resources(); len(left) > 0 {
				t.Errorf("left behind: %v", left)
			}
		})
	}
}
