package verbs_test

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/await"
	"github.com/dm-gateway/gateway/internal/crud/guard"
	"github.com/dm-gateway/gateway/internal/crud/iam"
	"github.com/dm-gateway/gateway/internal/crud/verbs"
	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/server/rest"
	"github.com/dm-gateway/gateway/internal/upstream"
)

const project = "my-project"

// world is a client on a sandbox of its own.
type world struct {
	*verbs.Client
	t        testing.TB
	sandbox  *sandbox.Sandbox
	upstream *upstream.Client
	catalog  *provider.Catalog
	// written holds each resource, by name, as its last create or update left it.
	written map[string]map[string]any
}

func newWorld(t testing.TB, opts sandbox.Options, allowHosts ...string) *world {
	t.Helper()
	opts.Record = true
	w := &world{t: t, sandbox: must(sandbox.New(opts)), written: map[string]map[string]any{}}
	w.upstream = must(upstream.New(t.Context(), upstream.Options{Handler: w.sandbox, FirstPause: time.Millisecond, AllowHosts: allowHosts}))
	w.catalog = must(provider.NewCatalog(provider.Options{Upstream: w.upstream}))
	w.Client = w.anotherProcess()
	return w
}

func (w *world) pool() *verbs.Pool {
	return verbs.NewPool(verbs.Options{Upstream: w.upstream, Catalog: w.catalog})
}

func (w *world) anotherProcess() *verbs.Client { return w.pool().For(guard.Everywhere{}) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func object(text string) map[string]any {
	var value map[string]any
	if err := document.Unmarshal("test", []byte(text), &value); err != nil {
		panic(err)
	}
	return value
}

// resource declares one of a built-in type, as a deployment would.
func (w *world) resource(typeName, name, properties string) crud.Resource {
	w.t.Helper()
	typ, err := w.catalog.Resolve(w.t.Context(), typeName)
	w.ok(err)
	return crud.Resource{Type: typ, Project: project, Deployment: "dep", Name: name, Properties: object(properties)}
}

func (w *world) ok(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// await returns a function that finishes a write, and fails the test if it cannot.
func (w *world) await(r crud.Resource) func(*await.Pending, error) *crud.Object {
	return func(p *await.Pending, err error) *crud.Object {
		w.t.Helper()
		w.ok(err)
		result, err := w.Writer.Await(w.t.Context(), r, p)
		w.ok(err)
		return result
	}
}

// create makes r, and returns it with the identity that it got.
func (w *world) create(r crud.Resource) crud.Resource {
	w.t.Helper()
	problems, _ := r.Type.Checker().Validate(w.t.Context(), r.Properties)
	w.ok(problems.Err())
	created := w.await(r)(w.Writer.Create(w.t.Context(), r, crud.WriteOptions{}))
	r.Identity, w.written[r.Name] = created.Identity, created.Body
	return r
}

func (w *world) get(r crud.Resource) *crud.Object {
	w.t.Helper()
	live, err := w.Reader.Get(w.t.Context(), r)
	w.ok(err)
	return live
}

func (w *world) modifyPolicy(r crud.Resource, edit func(*iam.Policy) error) error {
	_, err := w.Policies.Modify(w.t.Context(), r, edit)
	return err
}

// calls lists the methods called since the last time.
func (w *world) calls() []string {
	var ids []string
	for _, call := range w.sandbox.Calls() {
		ids = append(ids, call.MethodID)
	}
	w.sandbox.ResetCalls()
	return ids
}

func (w *world) writes() []sandbox.Call {
	return slices.DeleteFunc(append([]sandbox.Call{}, w.sandbox.Calls()...), func(call sandbox.Call) bool { return !call.Write })
}

// at gives the JSON of the value at a path, or "" if there is none.
func at(body any, path string) string {
	found := must(document.ParsePath(path)).Lookup(body)
	if len(found) == 0 {
		return ""
	}
	return string(must(json.Marshal(found[0])))
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func roundTrip[T any](value *T) *T {
	var copied T
	if err := json.Unmarshal(must(json.Marshal(value)), &copied); err != nil {
		panic(err)
	}
	return &copied
}

func embeddedDescription(t *testing.T, api, version string) map[string]any {
	t.Helper()
	var description map[string]any
	if err := document.DecodeJSON(must(discovery.EmbeddedJSON(api, version)), &description); err != nil {
		t.Fatal(err)
	}
	return description
}

func child(object map[string]any, keys ...string) map[string]any {
	for _, key := range keys {
		object = object[key].(map[string]any)
	}
	return object
}

func grant(role, member string) func(*iam.Policy) error {
	return func(p *iam.Policy) error {
		p.Add(iam.Binding{Role: role, Member: member})
		return nil
	}
}

// statusOf is the HTTP status that a caller of the uniform API gets for an error.
func statusOf(err error) int { return rest.ErrorOf(err).Code }
