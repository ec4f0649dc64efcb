package e2e

import (
	"database/sql"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	_ "modernc.org/sqlite"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

func runSQL(t *testing.T, state, script string, args ...any) {
	t.Helper()
	db, err := sql.Open("sqlite", state)
	mustSucceed(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), script, args...)
	mustSucceed(t, err)
}

// backUp copies the state of a running gateway, as docs/operate/backup.md says to.
func backUp(t *testing.T, state string) (backup string) {
	backup = filepath.Join(t.TempDir(), "backup.db")
	runSQL(t, state, "VACUUM INTO $1", backup)
	return backup
}

func restoreService(name, image string) string {
	return "\n- name: " + name + `
  type: gcp-types/run-v2:projects.locations.services
  properties: {location: us-central1, template: {containers: [{image: "` + image + `"}]}}
  accessControl: {gcpIamPolicy: {bindings: [{role: roles/run.invoker, members: [allUsers]}]}}`
}

func restoreBucket(name string) string {
	return "\n- {name: " + name + ", type: storage.v1.bucket, properties: {location: US}}"
}

func TestRestoreFromAnOlderBackup(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Options{})
	g.Deploy("shop", stackConfig("web", "web:1")+restoreService("gone", "app:1")+restoreService("reused", "app:1"))
	backup := backUp(t, g.Options.App.State)

	// What the backup never sees: an update, two removals, a new bucket, and another deployment that reuses a name.
	shop, other := stackConfig("web", "web:2")+restoreBucket("uploads"), "resources:"+restoreService("reused", "other:1")
	g.Deploy("shop", shop)
	g.Deploy("other", other)
	g.Stop()
	existing := g.Sandbox.Resources()
	g.Sandbox.ResetCalls()

	g.Options.App.State = backup
	g = gatewaytest.Start(t, g.Options)
	g.Deploy("shop", shop)
	g.OK(http.MethodPost, "deployments/shop:plan", requestOf(shop)).Has("changes", "[]")
	g.OK(http.MethodGet, "deployments/shop/resources", nil).
		Has("resources[*].name", "account,logs,uploads,web").Has("resources[2].acquired", "true")
	for name, config := range map[string]string{"shop": shop, "other": other} {
		request := requestOf(config)
		request.Create = model.AcquireOnly
		wantSuccess(t, g.Apply(name, request))
		wantConverged(t, g.Client, name, config)
	}
	for _, call := range g.Sandbox.Calls() {
		if call.Write && call.Status == http.StatusOK {
			t.Errorf("all was as the configs say, yet the gateway sent %s %s", call.Method, call.Path)
		}
	}
	if diff := cmp.Diff(existing, g.Sandbox.Resources()); diff != "" {
		t.Errorf("what exists has changed:\n%s", diff)
	}

	g.Destroy("shop")
	g.Destroy("other")
	if left := g.Sandbox.Resources(); len(left) > 0 {
		t.Errorf("ownership was not restored for %v", left)
	}
}

func TestRestoreOfABackupTakenDuringADelete(t *testing.T) {
	t.Parallel()
	// A topic has no uid or creation time to tell it from an earlier one, so only the stop saves it.
	for name, test := range map[string]struct{ resource, afterRestore string }{
		"resumed": {restoreService("web", "app:1"), "SELECT 1"},
		"stopped": {"\n- {name: web, type: pubsub.v1.topic, properties: {topic: web}}", "UPDATE operations SET stop_requested = TRUE WHERE status <> 'DONE'"},
	} {
		t.Run(name, func(t *testing.T) {
			r, config := newCrashRig(t, sandbox.Options{}), "resources:"+test.resource
			r.gateway.Deploy("shop", config)
			held, release := r.cloud.holdCalls(t, http.MethodDelete)
			operation := r.begin("")
			waitUntil(t, "the delete is under way", func() bool { return held.Load() > 0 })
			backup := backUp(t, r.state)
			release()
			wantSuccess(t, r.gateway.Wait(operation))
			r.gateway.Deploy("shop", config)
			r.gateway.kill()

			runSQL(t, backup, test.afterRestore)
			r.state = backup
			r.restart()
			r.gateway.Wait(operation)
			if left := r.cloud.Resources(); len(left) != 1 || !strings.HasSuffix(left[0], "/web") {
				t.Errorf("the old delete took what was made after it: %v is left", left)
			}
		})
	}
}
