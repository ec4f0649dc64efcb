package verbs_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/stateless"
	"github.com/dm-gateway/gateway/internal/crud/transport"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/wire"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

// addressed is a resource as a URL gives it.
func (w *world) addressed(typeName, name, location, properties string) crud.Resource {
	r := w.resource(typeName, name, properties)
	r.Deployment, r.Location = "", location
	return r
}

const templateV2 = `template: {containers: [{image: app:1}]}`

func TestPutCreatesThenReplaces(t *testing.T) {
	for typ, c := range map[string]struct{ with, without, label string }{
		runV2:                 {`{labels: {a: b}, ` + templateV2 + `}`, `{` + templateV2 + `}`, "labels.a"},
		runV1:                 {`{metadata: {labels: {a: b}}, ` + serviceV1[1:], serviceV1, "metadata.labels.a"},
		account:               {`{description: b}`, `{}`, "description"},
		"storage.v1.bucket":   {`{labels: {a: b}}`, `{}`, "labels.a"},
		"compute.v1.address":  {`{labels: {a: b}}`, `{}`, "labels.a"},
		"compute.v1.firewall": {`{targetTags: [b], allowed: [{IPProtocol: tcp}]}`, `{allowed: [{IPProtocol: tcp}]}`, "targetTags[0]"},
	} {
		t.Run(typ, func(t *testing.T) {
			w := newWorld(t, sandbox.Options{})
			r := w.addressed(typ, "thing-1", "us-east1", c.with)
			pending := must(w.Stateless.Put(t.Context(), r, ""))
			equal(t, "verb", pending.Verb, binding.Create)
			equal(t, "after the first", at(w.await(r)(pending, nil).Body, c.label), `"b"`)
			r.Properties = object(c.without)
			equal(t, "after the second", at(w.await(r)(w.Stateless.Put(t.Context(), r, "")).Body, c.label), "")
		})
	}
}

func TestPutOfWhatWasReadWritesNothing(t *testing.T) {
	for typ, properties := range map[string]string{
		runV2: serviceV2, runV1: serviceV1, account: `{}`, "storage.v1.bucket": `{}`, "compute.v1.network": `{}`,
		"gcp-types/secretmanager-v1:secrets": `{replication: {automatic: {}}}`,
	} {
		w := newWorld(t, sandbox.Options{})
		r := w.addressed(typ, "thing-1", "us-east1", properties)
		r.Properties = w.await(r)(w.Stateless.Insert(t.Context(), r)).Body
		w.calls()
		w.await(r)(w.Stateless.Put(t.Context(), r, ""))
		equal(t, typ, w.writes(), []sandbox.Call{})
	}
}

func TestPatch(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	ctx, r := t.Context(), w.addressed(runV2, "web", "us-east1", `{`+templateV2+`}`)
	first := w.await(r)(w.Stateless.Insert(ctx, r))
	r.Properties = nil
	w.calls()

	merged := w.await(r)(w.Stateless.Patch(ctx, r, stateless.MergePatch, []byte(`{"scaling": {"minInstanceCount": 1}}`), first.ETag))
	equal(t, "mask", w.writes()[0].Query.Get("updateMask"), "scaling.minInstanceCount")
	equal(t, "image", at(merged.Body, "template.containers[0].image"), `"app:1"`)
	patched := w.await(r)(w.Stateless.Patch(ctx, r, stateless.JSONPatch, []byte(`[{"op": "replace", "path": "/template/containers/0/image", "value": "app:2"}]`), "*"))
	equal(t, "image", at(patched.Body, "template.containers[0].image"), `"app:2"`)

	w.calls()
	w.await(r)(w.Stateless.Patch(ctx, r, stateless.MergePatch, []byte(`{"scaling": {"minInstanceCount": 1}}`), ""))
	for patch, want := range map[string]string{
		`{"lables": {"a": "b"}}`:      `did you mean "labels"`,
		`{"name": "x"}`:               "cannot be changed",
		`{"labels": []}`:              "must be an object",
		`[{"op": "remove"}]`:          "not a merge patch",
		`{"etag": "x", "client": ""}`: "has changed",
	} {
		if _, err := w.Stateless.Patch(ctx, r, stateless.MergePatch, []byte(patch), ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v; want %q", patch, err, want)
		}
	}
	_, err := w.Stateless.Patch(ctx, r, stateless.MergePatch, []byte(`{"client": "x"}`), first.ETag)
	equal(t, "a stale If-Match", statusOf(err), 412)
	_, err = w.Stateless.Remove(ctx, r, first.ETag)
	equal(t, "a stale If-Match on a delete", statusOf(err), 412)
	equal(t, "writes", len(w.writes()), 0)
}

func TestConcurrentPatchesAllLand(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	r := w.create(w.resource(runV1, "web", serviceV1))
	var wg sync.WaitGroup
	for _, key := range []string{"a", "b", "c", "d"} {
		wg.Go(func() {
			if _, err := w.Stateless.Patch(t.Context(), r, stateless.MergePatch, []byte(`{"metadata": {"labels": {"`+key+`": "x"}}}`), ""); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	for _, key := range []string{"a", "b", "c", "d"} {
		equal(t, key, at(w.get(r).Body, "metadata.labels."+key), `"x"`)
	}
}

func TestListsAndCustomVerbs(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	ctx := t.Context()
	w.create(w.resource(runV2, "one", serviceV2))
	w.create(w.resource(runV2, "two", serviceV2))
	for _, typ := range []string{runV2, runV1} {
		all := w.addressed(typ, "", "us-east1", `{}`)
		first := must(w.Reader.List(ctx, all, wire.ListOptions{Size: 1}))
		second := must(w.Reader.List(ctx, all, wire.ListOptions{Token: first.NextPageToken, Size: 1}))
		equal(t, typ, []string{first.Objects[0].Identity.ID, second.Objects[0].Identity.ID, second.NextPageToken}, []string{"one", "two", ""})
	}
	everywhere := must(w.Reader.List(ctx, w.addressed("gcp-types/run-v1:projects.locations.services", "", "-", `{}`), wire.ListOptions{}))
	equal(t, "location", everywhere.Objects[0].Identity.Location, "us-east1")

	for _, parent := range []string{"one", "services/one", "projects/my-project/locations/us-east1/services/one"} {
		revisions := w.addressed("gcp-types/run-v2:revisions", "", "us-east1", `{}`)
		revisions.Parent = parent
		revisions.Name = must(w.Reader.List(ctx, revisions, wire.ListOptions{})).Objects[0].Identity.ID
		raw := must(w.Reader.GetRaw(ctx, revisions))
		equal(t, "etag", raw.ETag, w.get(revisions).ETag)
	}

	job := w.addressed("gcp-types/run-v2:jobs", "nightly", "us-east1", `{template: {`+templateV2+`}}`)
	w.await(job)(w.Stateless.Insert(ctx, job))
	execution := w.await(job)(w.Stateless.Invoke(ctx, job, "run", object(`{overrides: {taskCount: 2}}`)))
	equal(t, "tasks", at(execution.Body, "taskCount"), "2")
	_, err := w.Stateless.Invoke(ctx, job, "rnu", nil)
	equal(t, "an unknown verb", statusOf(err), 404)
}

func TestDryRunWritesNothing(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	r := w.addressed(runV1, "web", "us-east1", serviceV1)
	requests := must(transport.DryRun(t.Context(), false, func(ctx context.Context) error {
		_, err := w.Stateless.Put(ctx, r, "")
		return err
	}))
	equal(t, "requests", requests, []transport.PlannedRequest{{
		Method: "POST", URL: "https://us-east1-run.googleapis.com/apis/serving.knative.dev/v1/namespaces/my-project/services",
		Headers: map[string]string{"Authorization": "Bearer (redacted)", "Content-Type": "application/json"},
		Body: []byte(`{"apiVersion":"serving.knative.dev/v1","kind":"Service","metadata":{"name":"web","namespace":"my-project"},` +
			`"spec":{"template":{"spec":{"containers":[{"image":"app:1"}]}}}}`),
	}})
	equal(t, "writes", len(w.writes()), 0)

	w.create(r)
	w.calls()
	requests = must(transport.DryRun(t.Context(), false, func(ctx context.Context) error {
		_, err := w.Policies.Modify(ctx, r, grant("roles/run.invoker", "allUsers"))
		return err
	}))
	equal(t, "URL", requests[0].URL, "https://us-east1-run.googleapis.com/v1/projects/my-project/locations/us-east1/services/web:setIamPolicy")
	equal(t, "writes", len(w.writes()), 0)
}

func TestWhatWouldAlterAURLIsRefusedBeforeAnyCall(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	refused := func(what string, r crud.Resource) {
		_, getErr := w.Reader.Get(t.Context(), r)
		_, deleteErr := w.Writer.Delete(t.Context(), r, crud.WriteOptions{})
		_, createErr := w.Stateless.Insert(t.Context(), r)
		equal(t, what, []int{statusOf(getErr), statusOf(deleteErr), statusOf(createErr)}, []int{400, 400, 400})
	}
	for _, typ := range []string{runV1, runV2} {
		for _, name := range []string{"", "a/b", "..", ".", "a?x=1", "a#b", "a%2Fb", "a\\b", "a\nb", "a:setIamPolicy", "-", " a"} {
			refused("name "+name, w.addressed(typ, name, "us-east1", `{}`))
		}
		for _, location := range []string{"", "example.com/", "example.com#", "a@b", "a.b", "..", "a/b", "-", "a:1"} {
			refused("location "+location, w.addressed(typ, "web", location, `{}`))
		}
	}
	refused("another name", w.addressed(runV2, "web", "us-east1", `{name: projects/my-project/locations/us-east1/services/other}`))
	refused("another project", w.addressed(runV2, "web", "us-east1", `{name: projects/other/locations/us-east1/services/web}`))
	refused("a parent of another kind", w.resource("gcp-types/logging-v2:projects.sinks", "audit", `{parent: organizations/1}`))
	equal(t, "calls", w.calls(), nil)
}

type reachFunc func(project string) error

func (reachFunc) AdmitWrite(_, _ string) error    { return nil }
func (reachFunc) OffLimits() []string             { return nil }
func (reachFunc) Account() string                 { return "" }
func (reachFunc) Unlimited() bool                 { return false }
func (f reachFunc) Admit(project, _ string) error { return f(project) }

func TestGuardSeesTheProjectThatIsReallyCalled(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	w.create(w.resource("storage.v1.bucket", "theirs", `{project: their-project}`))
	number := must(w.Projects.Number(t.Context(), "their-project"))
	denied := errors.New("denied")
	for _, c := range []struct{ typ, name, properties, project string }{
		{runV1, "web", serviceV1, project},
		{runV2, "web", `{parent: projects/` + number + `/locations/us-east1}`, "their-project"},
		{"storage.v1.bucket", "theirs", `{}`, "their-project"},
		{"cloudresourcemanager.v1.project", "their-project", `{}`, "their-project"},
		{"gcp-types/logging-v2:folders.sinks", "audit", `{folder: 1}`, ""},
	} {
		var got string
		client := w.pool().For(reachFunc(func(project string) error { got = project; return denied }))
		w.calls()
		_, err := client.Writer.Delete(t.Context(), w.resource(c.typ, c.name, c.properties), crud.WriteOptions{})
		if !errors.Is(err, denied) || got != c.project || len(w.writes()) > 0 {
			t.Errorf("%s: %v, %+v; want a refused write in %q", c.typ, err, got, c.project)
		}
	}
}

func TestReadSecret(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	secret := w.create(w.resource("gcp-types/secretmanager-v1:secrets", "token", `{replication: {automatic: {}}}`))
	for _, data := range []string{"b25l", "dHdv"} {
		w.await(secret)(w.Stateless.Invoke(t.Context(), secret, "addVersion", object(`{payload: {data: `+data+`}}`)))
	}
	for name, want := range map[string]string{"token": "two", "token/versions/1": "one", "projects/my-project/secrets/token": "two"} {
		value, version, err := w.Secrets.Read(t.Context(), project, name)
		w.ok(err)
		equal(t, name, value, want)
		again, _, _ := w.Secrets.Read(t.Context(), project, version)
		equal(t, version, again, want)
	}
}

func BenchmarkGetRaw(b *testing.B) {
	w := newWorld(b, sandbox.Options{})
	w.create(w.resource(runV2, "web", serviceV2))
	r := w.addressed(runV2, "web", "us-east1", `{}`)
	b.ReportAllocs()
	for b.Loop() {
		must(w.Reader.GetRaw(b.Context(), r))
		w.sandbox.ResetCalls()
	}
}
