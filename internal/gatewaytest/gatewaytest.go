// Package gatewaytest runs a whole gateway on the sandbox, for tests that use it over HTTP.
package gatewaytest

import (
	"cmp"
	"context"
	"crypto/rand"
	"net"
	"path/filepath"
	"sync"
	"testing"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

// Project is the one that a Client works in unless it is told another.
const Project = "test-project"

// Options configure a test's gateway.
type Options struct {
	// Sandbox always records its calls.
	Sandbox sandbox.Options
	// App gets a sandbox, a state file and a token where it names none.
	App app.Options
	// Open leaves the token out.
	Open bool
	// Real leaves the sandbox out, so that App.Upstream and Application Default Credentials count.
	Real bool
}

// Gateway is a gateway on loopback, with a client that has every right.
type Gateway struct {
	*Client
	// Sandbox is the one that Start made, or that App named.
	Sandbox *sandbox.Sandbox
	// Options are those in force. Start with them again for a replica or a restart.
	Options Options
	// Stop shuts the gateway down before the test ends.
	Stop func()
}

// Start runs a gateway until the test ends.
func Start(t testing.TB, opts Options) *Gateway {
	t.Helper()
	if opts.App.Sandbox == nil && !opts.Real {
		opts.App.Sandbox = NewSandbox(t, opts.Sandbox)
	}
	if opts.App.State == "" && !opts.App.UniformOnly {
		opts.App.State = filepath.Join(t.TempDir(), "state.db")
	}
	if !opts.Open {
		opts.App.Token = cmp.Or(opts.App.Token, rand.Text())
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	opts.App.PublicURL = cmp.Or(opts.App.PublicURL, "http://"+listener.Addr().String())
	gateway, err := app.Open(t.Context(), opts.App)
	if err != nil {
		t.Fatalf("start the gateway: %v", err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- gateway.Serve(ctx, listener) }()

	g := &Gateway{Client: NewClient(t, "http://"+listener.Addr().String(), opts.App.Token), Options: opts}
	g.Sandbox, _ = opts.App.Sandbox.(*sandbox.Sandbox)
	g.Stop = sync.OnceFunc(func() {
		g.http.CloseIdleConnections()
		cancel()
		if err := <-ended; err != nil {
			t.Errorf("stop the gateway: %v", err)
		}
	})
	t.Cleanup(g.Stop)
	return g
}

// NewSandbox returns a sandbox that records its calls, until the test ends.
func NewSandbox(t testing.TB, opts sandbox.Options) *sandbox.Sandbox {
	t.Helper()
	opts.Record = true
	box, err := sandbox.New(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { box.Close() })
	return box
}

// Writes returns the method ids of the writes that the sandbox has seen.
func (g *Gateway) Writes() []string {
	var methods []string
	for _, call := range g.Sandbox.Calls() {
		if call.Write {
			methods = append(methods, call.MethodID)
		}
	}
	return methods
}
