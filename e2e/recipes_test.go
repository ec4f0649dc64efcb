package e2e

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/testenv"
)

func TestRecipesOfTheAPIPagesPrintWhatTheyShow(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "jq")
	var script string
	for _, page := range []string{"api.md", "uniform-api.md", "deployments-api.md"} {
		script += codeBlocks(t, "docs/reference/"+page, "sh")
	}
	var shown strings.Builder
	for line := range strings.Lines(script) {
		if output, ok := strings.CutPrefix(line, "#> "); ok {
			shown.WriteString(output)
		}
	}

	g := gatewaytest.Start(t, gatewaytest.Options{})
	printed := runScript(t, script, "GATEWAY="+g.URL, "GATEWAY_TOKEN="+g.Token)
	if diff := cmp.Diff(shown.String(), printed); diff != "" || shown.Len() == 0 {
		t.Errorf("the recipes printed something else (-shown +printed):\n%s", diff)
	}
}
