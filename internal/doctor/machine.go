package doctor

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template/python"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// Machine is a gateway as it would start here.
type Machine struct {
	Options app.Options
	// Mistakes are what the command line has found wrong with the options.
	Mistakes error
	// StateRefusal is why commands that run in their own process refuse the state, although serve takes it.
	StateRefusal error

	startingPython sync.Once
	runtime        python.Runtime
	pythonFailure  error
}

// Checks returns the checks of all that the gateway needs.
func (m *Machine) Checks() []Check {
	const slowPython = "Check that python3 starts, or set GATEWAY_PYTHON to a Python that does."
	return []Check{
		{Name: "python", Run: m.python, IfSilent: slowPython},
		{Name: "confinement", Run: m.confinement, IfSilent: slowPython},
		{Name: "credentials", Run: m.credentials, IfSilent: "Check that Google's token service, or the metadata server, can be reached."},
		{Name: "state", Run: m.state, IfSilent: "Check that the database or the disk of --state can be reached."},
		{Name: "settings", Run: m.settings, IfSilent: "Check that the files can be read, and the APIs that rules name can be reached."},
	}
}

var uniformOnly = skipped("not needed with --uniform-only")

// inspectRuntime starts one Python for both of the checks that need it.
func (m *Machine) inspectRuntime(ctx context.Context) (python.Runtime, error) {
	m.startingPython.Do(func() { m.runtime, m.pythonFailure = python.Inspect(ctx) })
	return m.runtime, m.pythonFailure
}

func (m *Machine) python(ctx context.Context) Finding {
	if m.Options.UniformOnly {
		return uniformOnly
	}
	runtime, err := m.inspectRuntime(ctx)
	if missing, ok := errors.AsType[*python.NotFoundError](err); ok {
		return Finding{Status: Failed, Message: missing.Cause, Hint: python.InstallHint + ". Plain YAML needs no Python."}
	}
	if err != nil {
		return failed(err, "Install its Jinja2, PyYAML and six again, or set GATEWAY_PYTHON to another Python.")
	}
	return passed("%s is Python %s, with Jinja2, PyYAML and six", runtime.Python, runtime.Version)
}

func (m *Machine) confinement(ctx context.Context) Finding {
	if m.Options.UniformOnly {
		return uniformOnly
	}
	runtime, err := m.inspectRuntime(ctx)
	if err != nil {
		return skipped("it cannot be tried without Python")
	}
	return judgeConfinement(runtime, m.Options.TrustTemplates)
}

func judgeConfinement(runtime python.Runtime, trusted bool) Finding {
	const unconfined = "this system cannot confine Python templates, so "
	switch {
	case runtime.Refusal != nil:
		return failed(runtime.Refusal, "Let the gateway install a seccomp filter. A container's own profile or an emulator may prevent that.")
	case runtime.Confined:
		return passed("templates can reach no files, sockets or processes")
	case trusted:
		return Finding{
			Status: Warning, Message: unconfined + "they run with the gateway's own rights",
			Hint: "Run the server on Linux, unless you trust all who may call it.",
		}
	}
	return Finding{
		Status: Warning, Message: unconfined + "commands run them with your own rights, and serve refuses them",
		Hint: "Run the server on Linux, or start it with --trust-templates.",
	}
}

func (m *Machine) credentials(ctx context.Context) Finding {
	if m.Options.Sandbox != nil {
		return skipped("not needed with --sandbox")
	}
	origin, err := upstream.CheckCredentials(ctx)
	if refusal, ok := errors.AsType[*upstream.Error](err); ok {
		return Finding{Status: Failed, Message: refusal.Message, Hint: refusal.Hint}
	}
	if err != nil {
		return failed(err, upstream.SignInHint+". With --sandbox none are needed.")
	}
	return passed("Application Default Credentials (%s) give a token", origin)
}

func (m *Machine) state(ctx context.Context) Finding {
	if m.Options.UniformOnly {
		return uniformOnly
	}
	found, err := app.InspectState(ctx, m.Options)
	latest := store.LatestFormat()
	switch {
	case errors.Is(err, store.ErrUnavailable):
		return failed(err, "Check that the database is running, and its address in --state or GATEWAY_STATE.")
	case err != nil:
		return failed(err, "Fix that, or name another state with --state or GATEWAY_STATE.")
	case found.Format > 0 && found.Format < latest:
		return Finding{
			Status: Warning, Message: fmt.Sprintf("%s has format %d, and its next use migrates it to %d", found.Place, found.Format, latest),
			Hint: "Back it up first: older gateways cannot use it afterwards.",
		}
	case m.StateRefusal != nil:
		return Finding{Status: Warning, Message: m.StateRefusal.Error(), Hint: "Until then only serve will use it."}
	case found.Format == 0:
		return passed("%s will be set up at its first use", found.Place)
	}
	return passed("%s has the current format, %d", found.Place, found.Format)
}

func (m *Machine) settings(ctx context.Context) Finding {
	if err := errors.Join(m.Mistakes, app.CheckSettings(ctx, m.Options)); err != nil {
		return failed(err, "Correct the flag, its GATEWAY_ variable, or the file that it names.")
	}
	return passed("the flags, variables and the files that they name are in order")
}
