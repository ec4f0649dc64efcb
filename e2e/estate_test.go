package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/testenv"
)

func TestTheExampleEstate(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "python3")
	folder := filepath.Join(testenv.Root(t), "examples", "estate")
	g := gatewaytest.Start(t, gatewaytest.Options{Sandbox: sandbox.Options{RequireToken: true, EventualConsistency: true}})
	var printed strings.Builder
	run := func(args ...string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), gatewaytest.Binary(t), append(args, "--server", g.URL, "--project", g.Project)...)
		cmd.Env = append(os.Environ(), "GATEWAY_TOKEN="+g.Token)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("gateway %v: %v\n%s", args, err, out)
		}
		printed.Write(out)
	}
	password := func(environment string) string { return g.Sandbox.SQLPassword(g.Project, environment, "shop") }

	run("apply", folder, "--yes")
	run("plan", folder, "--exit-code")
	first := password("shop-prod")
	if len(first) != 32 || first == password("shop-dev") {
		t.Errorf("the environments' passwords are %q and %q", first, password("shop-dev"))
	}

	g.Sandbox.ResetCalls()
	run("apply", filepath.Join(folder, "shop-prod.yaml"), "--yes", "--replace", "password")
	writes := g.Writes()
	if len(writes) > 2 {
		slices.Sort(writes[2 : len(writes)-1]) // the services and the job go at once
	}
	want := []string{
		"secretmanager.projects.secrets.addVersion", "sql.users.update",
		"run.projects.locations.jobs.patch", "run.projects.locations.services.patch", "run.projects.locations.services.patch",
		"secretmanager.projects.secrets.versions.disable",
	}
	if diff := cmp.Diff(want, writes); diff != "" {
		t.Errorf("the writes of a rotation (-want +got):\n%s", diff)
	}
	second := password("shop-prod")
	if second == first || strings.Contains(printed.String(), first) || strings.Contains(printed.String(), second) {
		t.Error("the password was not changed, or was printed")
	}
	run("plan", folder, "--exit-code")

	run("destroy", folder, "--yes")
	if left := g.Sandbox.Resources(); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
