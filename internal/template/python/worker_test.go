package python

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

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/testenv"
)

// newPool returns a Pool whose Python has started, and that is closed with the test.
func newPool(t *testing.T, limits Limits) *Pool {
	t.Helper()
	p := NewPool(limits)
	t.Cleanup(p.Close)
	if _, err := p.liveZygote(nil); err != nil {
		testenv.Missing(t, fmt.Sprintf("Python (%v)", err))
	}
	return p
}

// render runs one file in a worker of its own.
func render(ctx context.Context, p *Pool, name, content string) (string, error) {
	w, err := p.Acquire(ctx, "p", map[string]string{name: content})
	if err != nil {
		return "", err
	}
	defer w.Release()
	reply, err := w.Render(Request{Template: name, Resource: document.NewMap(document.Position{}, nil), Env: map[string]string{}})
	if reply.Problem != nil {
		return "", document.Problems{*reply.Problem}
	}
	return reply.Result(), err
}

// evaluate runs Python statements as a template, and returns what they leave in the variable "result", as text.
func evaluate(ctx context.Context, p *Pool, statements string) (string, error) {
	return render(ctx, p, "t.py", "import os, sys\n"+statements+"\ndef generate_config(context):\n    return str(globals().get('result'))")
}

func renderJinja(ctx context.Context, p *Pool, text string) error {
	_, err := render(ctx, p, "t.jinja", text)
	return err
}

func requireConfinement(t *testing.T) {
	if seccompFilter() == nil {
		t.Skip("this system has no seccomp")
	}
}

func TestTemplatesReachNothingOutside(t *testing.T) {
	requireConfinement(t)
	t.Setenv("GATEWAY_TOKEN", "secret")
	p := newPool(t, DefaultLimits())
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
		if _, err := evaluate(t.Context(), p, statements); err == nil || !strings.Contains(err.Error(), "t.py:2: PermissionError") {
			t.Errorf("%s: got %v", what, err)
		}
	}
	if err := renderJinja(t.Context(), p, fmt.Sprintf("{{ cycler.__init__.__globals__.os.open(%q, 0) }}", file)); !strings.Contains(fmt.Sprint(err), "PermissionError") {
		t.Errorf("reading a file from Jinja: got %v", err)
	}
	result, err := evaluate(t.Context(), p, `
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
	if want := "[{}, False, 0, 1]"; result != want {
		t.Errorf("got %s, want %s", result, want)
	}
}

func TestSetsKeepTheirOrderAcrossRestarts(t *testing.T) {
	const statements = `result = "".join(set("abcdefghijklmnop"))`
	first, err := evaluate(t.Context(), newPool(t, DefaultLimits()), statements)
	if second, _ := evaluate(t.Context(), newPool(t, DefaultLimits()), statements); err != nil || first != second {
		t.Errorf("got %v, then %v (%v)", first, second, err)
	}
}

func TestTemplatesAreStopped(t *testing.T) {
	requireConfinement(t)
	ample := DefaultLimits().WallTime
	for _, c := range []struct {
		statements string
		wallTime   time.Duration
		want       error
	}{
		{"import signal; signal.signal(signal.SIGXCPU, signal.SIG_IGN)\nwhile True: pass", ample, ErrTooMuchCPU},
		{"import threading; threading.Event().wait()", 300 * time.Millisecond, ErrTooMuchWallTime},
		{"result = [bytes(100 << 20) for _ in range(10)]", ample, ErrTooMuchMemory},
	} {
		t.Run(c.want.Error(), func(t *testing.T) {
			t.Parallel()
			limits := DefaultLimits()
			limits.CPUSeconds, limits.WallTime = 1, c.wallTime
			p := newPool(t, limits)
			if _, err := evaluate(t.Context(), p, c.statements); !errors.Is(err, c.want) {
				t.Errorf("got %v", err)
			}
			p.limits.WallTime = ample
			if result, err := evaluate(t.Context(), p, "result = 'next'"); result != "next" {
				t.Errorf("the next expansion got %v, %v", result, err)
			}
		})
	}
}

func TestAKilledZygoteIsReplaced(t *testing.T) {
	p := newPool(t, DefaultLimits())
	for range 2 {
		if err := renderJinja(t.Context(), p, ""); err != nil {
			t.Fatal(err)
		}
		if err := p.zygote.command.Process.Signal(syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
		p.zygote.kill(1 << 30) // Returns once it is gone.
	}
}

func TestAFilterThatDoesNotHoldRunsNoTemplate(t *testing.T) {
	requireConfinement(t)
	const instructionSize = 8
	limits := DefaultLimits()
	limits.Filter = limits.Filter[len(limits.Filter)-instructionSize:] // The last instruction allows everything.
	p := newPool(t, limits)
	if err := renderJinja(t.Context(), p, ""); !strings.Contains(fmt.Sprint(err), "could not be confined, so no template is run: the worker can still open a file") {
		t.Errorf("got %v", err)
	}
}

func TestOneProjectCannotTakeEveryWorker(t *testing.T) {
	p := NewPool(DefaultLimits())
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	taken := map[string]int{}
	for _, project := range []string{"a", "b", "c"} {
		for p.takeTurn(impatient, project) == nil {
			taken[project]++
		}
	}
	if taken["a"] != maxWorkersPerProject || taken["a"]+taken["b"]+taken["c"] != maxWorkers {
		t.Errorf("got %v", taken)
	}
	go p.endTurn("a")
	if err := p.takeTurn(t.Context(), "c"); err != nil {
		t.Error(err)
	}
}
