package python

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// pythonStartTime is generous, as a cold disk or a version manager's shim on a busy machine takes seconds.
const pythonStartTime = time.Minute

// interpreter is a Python that has what the worker needs.
type interpreter struct {
	Executable string   `json:"executable"`
	Version    string   `json:"version"`
	Path       []string `json:"path"`
	Missing    []string `json:"missing"`
}

// findPython asks each candidate, in the user's environment, for its real executable and module path. The worker is
// then started from those with no environment, which shims, virtual environments and user packages would all need.
func findPython(ctx context.Context) (interpreter, error) {
	var tried []string
	for _, candidate := range pythonCandidates() {
		found, err := probePython(ctx, candidate)
		switch {
		case err != nil:
			tried = append(tried, fmt.Sprintf("%s does not run (%v)", candidate, err))
		case len(found.Missing) > 0:
			tried = append(tried, fmt.Sprintf("%s lacks %s", candidate, strings.Join(found.Missing, ", ")))
		default:
			return found, nil
		}
	}
	if tried == nil {
		tried = []string{"there is no python3 on PATH"}
	}
	return interpreter{}, &NotFoundError{
		Cause: "templates need Python 3.9 or later with Jinja2, PyYAML and six, but " + strings.Join(tried, "; "),
	}
}

// InstallHint says how to get a Python that runs templates.
const InstallHint = "Install them with `apt-get install python3-jinja2 python3-yaml python3-six` or " +
	"`python3 -m pip install jinja2 pyyaml six`, or set GATEWAY_PYTHON to a Python that has them"

// NotFoundError says what each Python that was tried lacks.
type NotFoundError struct{ Cause string }

func (e *NotFoundError) Error() string { return e.Cause + ". " + InstallHint }

// pythonCandidates lists every python3 on PATH, with shims last because they are slow to start.
func pythonCandidates() []string {
	if chosen := os.Getenv("GATEWAY_PYTHON"); chosen != "" {
		return []string{chosen}
	}
	var direct, shims []string
	for _, folder := range append(filepath.SplitList(os.Getenv("PATH")), "/usr/bin") {
		candidate, err := exec.LookPath(filepath.Join(folder, "python3"))
		switch {
		case err != nil || !filepath.IsAbs(folder) || slices.Contains(direct, candidate):
		case filepath.Base(folder) == "shims":
			shims = append(shims, candidate)
		default:
			direct = append(direct, candidate)
		}
	}
	return append(direct, shims...)
}

func probePython(ctx context.Context, candidate string) (interpreter, error) {
	var found interpreter
	script, err := workerFiles.ReadFile("worker/probe.py")
	if err != nil {
		return found, err
	}
	command := exec.CommandContext(ctx, candidate, "-c", string(script))
	command.WaitDelay = time.Second
	output, err := command.Output()
	if err != nil {
		return found, err
	}
	lines := strings.Split(strings.TrimSpace(string(output)), "\n") // A wrapper may print lines of its own first.
	return found, json.Unmarshal([]byte(lines[len(lines)-1]), &found)
}
