package verbs_test

import (
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/upstream"
)

func TestAdmitBodyNeedsNoWriteAndTakesExemptions(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	stored := roundTrip(&model.Actor{Name: "dev", Projects: []string{project}, Foreign: []string{"theirs"}})
	editor := w.pool().For(*stored)
	const topic = "projects/theirs/topics/t"
	r := w.resource("gcp-types/pubsub-v1:projects.subscriptions", "reader", `{topic: `+topic+`}`)

	equal(t, "status", statusOf(editor.Guard.AdmitBody(t.Context(), r, nil, r.Properties)), 403)
	w.ok(editor.Permitting("theirs", topic).Guard.AdmitBody(t.Context(), r, nil, r.Properties))
	w.ok(editor.Guard.AdmitBody(t.Context(), r, r.Properties, r.Properties))
	moved := editor.Guard.AdmitBody(t.Context(), r, object(`{note: `+topic+`}`), r.Properties)
	equal(t, "status for a value from another field", statusOf(moved), 403)
	w.ok(editor.Guard.AdmitBody(t.Context(), r, nil, object(`{topic: projects/not-named/topics/t}`)))
	w.ok(editor.Guard.AdmitBody(t.Context(), r, nil, object(`{topic: $(ref.topic.name)}`)))
	equal(t, "calls", w.calls(), nil)
}

func TestAnotherProjectsBucketIsAClash(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	theirs := w.create(w.resource("storage.v1.bucket", "backups", `{project: their-project}`))
	live := w.get(theirs)
	w.ok(w.Projects.RequireHome(t.Context(), theirs, live))
	ours := w.resource("storage.v1.bucket", "backups", `{}`)
	equal(t, "kind", upstream.KindOf(w.Projects.RequireHome(t.Context(), ours, live)), upstream.AlreadyExists)
	delete(live.Body, "projectNumber")
	equal(t, "kind with no owner shown", upstream.KindOf(w.Projects.RequireHome(t.Context(), theirs, live)), upstream.AlreadyExists)

	w.calls()
	_, err := w.Stateless.Put(t.Context(), w.addressed("storage.v1.bucket", "backups", "", `{labels: {team: web}}`), "")
	equal(t, "status of a PUT", statusOf(err), 409)
	equal(t, "writes", len(w.writes()), 0)
}
