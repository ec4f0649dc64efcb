package template

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// ownExpander returns an Expander whose limits the test may change before its first expansion.
func ownExpander(t *testing.T) *Expander {
	requirePython(t)
	e := NewExpander(Options{})
	t.Cleanup(e.Close)
	return e
}

func requireConfinement(t *testing.T) {
	if seccompFilter() == nil {
		t.Skip("this system has no seccomp")
	}
}

// evaluate runs Python statements as a template, and returns what they leave in the variable "result".
func evaluate(ctx context.Context, e *Expander, statements string) (any, error) {
	template := "import os, sys\n" + statements + `
def generate_config(context):
    return {"resources": [], "outputs": [{"name": "result", "value": globals().get("result")}]}`
	manifest, err := e.Expand(ctx, sourceOf("resources: [{name: a, type: t.py}]\n-- t.py --\n"+template), testEnv)
	if err != nil {
		return nil, err
	}
	return manifest.Layout.Resources[0].Outputs[0].FinalValue, nil
}

func renderJinja(ctx context.Context, e *Expander, text string) error {
	_, err := e.Expand(ctx, sourceOf("resources: [{name: a, type: t.jinja}]\n-- t.jinja --\nresources: [] # "+text), testEnv)
	return err
}

func TestTemplatesReachNothingOutside(t *testing.T) {
	requireConfinement(t)
	t.Setenv("GATEWAY_TOKEN", "secret")
	e := ownExpander(t)
	file := filepath.Join(t.TempDir(), "file")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err = errors.Join(err, os.WriteFile(file, []byte("secret"), 0o600)); err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	for what, statements := range map[string]string{
		"read a file":     fmt.Sprintf("import io; io.open(%q).read()", file),
		"write a file":    fmt.Sprintf("os.open(%q, os.O_CREAT)", file+"2"),
		"delete a file":   fmt.Sprintf("os.remove(%q)", file),
		"list a folder":   fmt.Sprintf("os.listdir(%q)", filepath.Dir(file)),
		"open a socket":   fmt.Sprintf("import socket; socket.socket().connect(('127.0.0.1', %d))", listener.Addr().(*net.TCPAddr).Port),
		"fork":            "os.fork()",
		"start a program": "os.execv('/bin/true', ['true'])",
		"send a signal":   fmt.Sprintf("os.kill(%d, 0)", os.Getpid()),
	} {
		if _, err := evaluate(t.Context(), e, statements); err == nil || !strings.Contains(err.Error(), "t.py:2: PermissionError") {
			t.Errorf("%s: got %v", what, err)
		}
	}
	if err := renderJinja(t.Context(), e, fmt.Sprintf("{{ cycler.__init__.__globals__.os.open(%q, 0) }}", file)); !strings.Contains(fmt.Sprint(err), "PermissionError") {
		t.Errorf("reading a file from Jinja: got %v", err)
	}
	result, err := evaluate(t.Context(), e, `
import ctypes, posix
getenv = ctypes.CDLL(None).getenv
def is_open(descriptor):
    try:
        return os.write(descriptor, b"") == 0
    except OSError:
        return False
result = [dict(os.environ), b"GATEWAY_TOKEN" in posix.environ, getenv(b"GATEWAY_TOKEN"), sum(map(is_open, range(100)))]`)
	if err != nil {
		t.Fatal(err)
	}
	wantYAML(t, result, "[{}, false, 0, 1]")
}

func TestExpansionsShareNoState(t *testing.T) {
	requirePython(t)
	var seen []any
	for range 2 {
		result, err := evaluate(t.Context(), sharedExpander, `
import random
assert not hasattr(sys, "left"), "an earlier expansion shows"
sys.left = result = random.getrandbits(128)`)
		if err != nil {
			t.Fatal(err)
		}
		seen = append(seen, result)
	}
	if seen[0] == seen[1] {
		t.Error("two expansions drew the same random number")
	}
}

func TestSetsKeepTheirOrderAcrossRestarts(t *testing.T) {
	e := ownExpander(t)
	e.trustTemplates = true
	const statements = `result = "".join(set("abcdefghijklmnop"))`
	first, err := evaluate(t.Context(), sharedExpander, statements)
	if second, _ := evaluate(t.Context(), e, statements); err != nil || first != second {
		t.Errorf("got %v, then %v (%v)", first, second, err)
	}
}

func TestTemplatesAreStopped(t *testing.T) {
	requireConfinement(t)
	for _, c := range []struct {
		statements string
		wallTime   time.Duration
		want       error
	}{
		{"import signal; signal.signal(signal.SIGXCPU, signal.SIG_IGN)\nwhile True: pass", MaxWallTime, ErrTooMuchCPU},
		{"import threading; threading.Event().wait()", 300 * time.Millisecond, ErrTooMuchWallTime},
		{"result = [bytes(100 << 20) for _ in range(10)]", MaxWallTime, ErrTooMuchMemory},
	} {
		t.Run(c.want.Error(), func(t *testing.T) {
			t.Parallel()
			e := ownExpander(t)
			e.pool.limits.CPUSeconds, e.wallTime = 1, c.wallTime
			if _, err := evaluate(t.Context(), e, c.statements); !errors.Is(err, c.want) {
				t.Errorf("got %v", err)
			}
			e.wallTime = MaxWallTime
			if result, err := evaluate(t.Context(), e, "result = 'next'"); result != "next" {
				t.Errorf("the next expansion got %v, %v", result, err)
			}
		})
	}
}

func TestAWorkerThatDiesIsTheTemplatesMistake(t *testing.T) {
	requirePython(t)
	if _, err := evaluate(t.Context(), sharedExpander, "os._exit(3)"); !strings.HasPrefix(fmt.Sprint(err), "t.py: Python ended") {
		t.Errorf("got %v", err)
	}
}

func TestAKilledZygoteIsReplaced(t *testing.T) {
	e := ownExpander(t)
	for range 2 {
		if err := renderJinja(t.Context(), e, ""); err != nil {
			t.Fatal(err)
		}
		if err := e.pool.zygote.command.Process.Signal(syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
		e.pool.zygote.kill(1 << 30) // Returns once it is gone.
	}
}

func TestAFilterThatDoesNotHoldRunsNoTemplate(t *testing.T) {
	requireConfinement(t)
	e := ownExpander(t)
	e.trustTemplates = true
	const instructionSize = 8
	filter := e.pool.limits.Filter
	e.pool.limits.Filter = filter[len(filter)-instructionSize:] // The last instruction allows everything.
	if err := renderJinja(t.Context(), e, ""); !strings.Contains(fmt.Sprint(err), "could not be confined, so no template is run: the worker can still open a file") {
		t.Errorf("got %v", err)
	}
}

func TestWithoutSeccomp(t *testing.T) {
	e := ownExpander(t)
	e.pool.limits.Filter = nil
	if err := renderJinja(t.Context(), e, "{{ env.name | upper }}"); err != nil {
		t.Error(err)
	}
	if err := renderJinja(t.Context(), e, "{{ cycler.__init__.__globals__ }}"); !strings.Contains(fmt.Sprint(err), "is unsafe") {
		t.Errorf("Jinja is not sandboxed: %v", err)
	}
	if _, err := evaluate(t.Context(), e, ""); !strings.Contains(fmt.Sprint(err), "--trust-templates") {
		t.Errorf("untrusted Python: got %v", err)
	}
	e.trustTemplates = true
	if result, err := evaluate(t.Context(), e, "result = 'ran'"); result != "ran" {
		t.Errorf("trusted Python: got %v, %v", result, err)
	}
}

func TestOnlyTemplatesNeedPython(t *testing.T) {
	python := filepath.Join(t.TempDir(), "python3")
	if err := os.WriteFile(python, []byte("#!/bin/sh\necho '{\"missing\": [\"Jinja2\"]}'"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GATEWAY_PYTHON", python)
	e := NewExpander(Options{KeepWarm: true})
	defer e.Close()
	if _, err := e.Expand(t.Context(), Source{Config: "resources: [{name: a, type: x}]"}, testEnv); err != nil {
		t.Error(err)
	}
	if got := fmt.Sprint(renderJinja(t.Context(), e, "")); !strings.Contains(got, python+" lacks Jinja2") || !strings.Contains(got, "pip install jinja2 pyyaml six") {
		t.Errorf("got %s", got)
	}
}

func TestOneProjectCannotTakeEveryWorker(t *testing.T) {
	p := newPool()
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	taken := map[string]int{}
	for _, project := range []string{"a", "b", "c"} {
		for p.takeTurn(impatient, project) == nil {
			taken[project]++
		}
	}
	if taken["a"] != MaxWorkersPerProject || taken["a"]+taken["b"]+taken["c"] != MaxWorkers {
		t.Errorf("got %v", taken)
	}
	go p.endTurn("a")
	if err := p.takeTurn(t.Context(), "c"); err != nil {
		t.Error(err)
	}
}
