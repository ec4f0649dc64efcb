package sandbox_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/sandbox"
)

// TestOpenTofu needs tofu on PATH, and Google's provider in the folder "plugins" beside its "bin", as
// conda-forge's opentofu and terraform-provider-google install them.
func TestOpenTofu(t *testing.T) {
	program, err := exec.LookPath("tofu")
	if err != nil {
		t.Skip("tofu is not available")
	}
	plugins := filepath.Join(filepath.Dir(must(filepath.EvalSymlinks(program))), "..", "plugins")
	if _, err := os.Stat(filepath.Join(plugins, "registry.terraform.io", "hashicorp", "google")); err != nil {
		t.Skip("OpenTofu's Google provider is not available")
	}
	t.Parallel()
	c := newCloud(t, sandbox.Options{Record: true, RequireToken: true})
	server, env := serveAsProxy(t, c)
	dir := t.TempDir()
	must(0, os.WriteFile(filepath.Join(dir, "main.tf"), must(os.ReadFile("testdata/stack.tf")), 0o600))
	must(0, os.WriteFile(filepath.Join(dir, "tofurc"), fmt.Appendf(nil, "provider_installation {\n filesystem_mirror { path = %q }\n}\n", plugins), 0o600))
	env = append(env, "CHECKPOINT_DISABLE=1", "TF_CLI_CONFIG_FILE="+filepath.Join(dir, "tofurc"), "TF_VAR_sandbox="+server.URL)
	tofu := func(line string) {
		t.Helper()
		runProgram(t, env, program, append([]string{"-chdir=" + dir}, strings.Fields(line+" -no-color")...)...)
	}

	tofu("init")
	tofu("apply -auto-approve")
	equal(t, len(c.Resources()), 10)
	tofu("apply -auto-approve -var release=two")
	tofu("plan -detailed-exitcode -var release=two")
	tofu("destroy -auto-approve")
	equal(t, strings.Join(c.Resources(), " "), "")
}
