package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/testenv"
)

func TestRecipesOfTheAPIPagePrintWhatItShows(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "curl")
	testenv.Require(t, "jq")
	page, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "api.md"))
	if err != nil {
		t.Fatal(err)
	}
	var script, shown strings.Builder
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		for line := range strings.Lines(block[1]) {
			if output, ok := strings.CutPrefix(line, "#> "); ok {
				shown.WriteString(output)
			}
			script.WriteString(line)
		}
	}

	g := gatewaytest.Start(t, gatewaytest.Options{})
	shell := exec.CommandContext(t.Context(), testenv.Require(t, "bash"), "-euo", "pipefail", "-c", script.String())
	shell.Dir = testenv.Root(t)
	shell.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GATEWAY=" + g.URL, "GATEWAY_TOKEN=" + g.Token}
	printed, err := shell.CombinedOutput()
	if diff := cmp.Diff(shown.String(), string(printed)); err != nil || diff != "" || shown.Len() == 0 {
		t.Errorf("the recipes ended with %v (-shown +printed):\n%s", err, diff)
	}
}
