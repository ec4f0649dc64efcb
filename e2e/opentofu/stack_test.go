package opentofu_test

import (
	"os"
	"testing"

	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

// TestStack takes the manual's example, which uses custom endpoints, through its whole life on the sandbox.
func TestStack(t *testing.T) {
	t.Parallel()
	box := gatewaytest.NewSandbox(t, sandbox.Options{RequireToken: true})
	f := newTofu(t, box)
	stack, err := os.ReadFile("testdata/stack.tf")
	check(t, err)
	f.write("main.tf", stack)
	f.env = append(f.env, "TF_VAR_sandbox="+f.url)

	f.mustRun("init")
	f.mustRun("apply", "-auto-approve")
	if made := box.Resources(); len(made) != 10 {
		t.Errorf("got %v, want 10 resources", made)
	}
	f.mustRun("apply", "-auto-approve", "-var=release=two")
	f.mustRun("plan", "-detailed-exitcode", "-var=release=two")
	f.mustRun("destroy", "-auto-approve")
	if left := box.Resources(); len(left) > 0 {
		t.Errorf("destroy left %v", left)
	}
}
