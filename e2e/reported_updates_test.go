package e2e

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/itchyny/gojq"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

// A reportedUpdate is an edit that went wrong for a user of another tool.
type reportedUpdate struct {
	Report string `json:"report"`
	Edit   string `json:"edit"`
	Type   string `json:"type"`
	// Beside are the resources that the edited one needs.
	Beside []any          `json:"beside"`
	Before map[string]any `json:"before"`
	// These three are merge patches. Filled is the defaults that Google adds to the create and the sandbox does not.
	// Outside is what someone changes afterwards, and Change is the edit.
	Filled  map[string]any `json:"filled"`
	Outside map[string]any `json:"outside"`
	Change  map[string]any `json:"change"`
	// Sent is jq that must be true of the list of writes. Without it, the plan must refuse to make the edit in place.
	Sent string `json:"sent"`
}

// aboutWrites is what a Sent expression may ask of a write, beside its method, query and body.
const aboutWrites = `
def mask: .query.updateMask // .body.updateMask // .body.fieldMask // "" | split(",");
def masks($field): any(mask[]; . == $field);
def clears($field):
  ($field | split(".")) as $path
  | (.body | getpath($path) | . == null or . == [])
    and if mask != [] then masks($field) or masks($path[0])
        elif .http == "PATCH" then .body | getpath($path[:-1]) | has($path[-1])
        else true end;`

var notInPlace = regexp.MustCompile(`allowReplace|cannot be changed in place`)

func TestReportedUpdates(t *testing.T) {
	const file = "testdata/reported_updates.yaml"
	var rows []reportedUpdate
	mustSucceed(t, document.Unmarshal(file, readFile(t, file), &rows))
	for _, row := range rows {
		t.Run(row.Edit, func(t *testing.T) {
			t.Parallel()
			t.Log(row.Report)
			g := row.deploy(t)
			edited := row.config(t, mergePatched(t, jsonOf(t, row.Before), row.Change))
			op := g.Apply("app", requestOf(edited))
			if row.Sent == "" {
				if !notInPlace.MatchString(op.Errors.Error()) || len(g.Writes()) > 0 {
					t.Fatalf("want a refusal to make it in place; got %v, with the writes %v", op.Errors, g.Writes())
				}
				return
			}
			requireOfWrites(t, g.Sandbox.Calls(), row.Sent)
			if len(op.Errors) > 0 {
				t.Fatal(op.Errors)
			}
			g.Sandbox.ResetCalls()
			g.Deploy("app", edited)
			if len(g.Writes()) > 0 {
				t.Errorf("the same config again wrote %v", g.Writes())
			}
		})
	}
}

// deploy returns a gateway with the resource as it is before the edit.
func (row reportedUpdate) deploy(t *testing.T) *gatewaytest.Gateway {
	google := gatewaytest.NewSandbox(t, sandbox.Options{})
	var created sync.Once
	filling := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if row.Filled != nil && r.Method != http.MethodGet {
			body, _ := io.ReadAll(r.Body)
			if strings.Contains(r.URL.Path+string(body), "subject") {
				created.Do(func() { body = mergePatched(t, body, row.Filled) })
			}
			r.Body = io.NopCloser(bytes.NewReader(body))
		}
		google.ServeHTTP(w, r)
	})
	g := gatewaytest.Start(t, gatewaytest.Options{App: app.Options{Sandbox: filling}})
	g.Sandbox = google
	g.Deploy("app", row.config(t, jsonOf(t, row.Before)))
	if row.Outside != nil {
		path := "providers/" + strings.Replace(row.Type, ":", "/", 1) + "/subject"
		if location, ok := row.Before["location"].(string); ok {
			path += "?location=" + location
		}
		g.OK(http.MethodPatch, path, row.Outside)
	}
	google.ResetCalls()
	return g
}

func (row reportedUpdate) config(t *testing.T, properties json.RawMessage) string {
	subject := map[string]any{"name": "subject", "type": "gcp-types/" + row.Type, "properties": properties}
	return string(jsonOf(t, map[string]any{"resources": append([]any{subject}, row.Beside...)}))
}

func requireOfWrites(t *testing.T, calls []sandbox.Call, expression string) {
	t.Helper()
	writes := []any{}
	for _, call := range calls {
		if !call.Write {
			continue
		}
		query := map[string]any{}
		for name := range call.Query {
			query[name] = call.Query.Get(name)
		}
		var body any
		_ = json.Unmarshal(call.Body, &body) // some methods take none
		method := call.MethodID[strings.LastIndex(call.MethodID, ".")+1:]
		writes = append(writes, map[string]any{"method": method, "http": call.Method, "query": query, "body": body})
	}
	program, err := gojq.Parse(aboutWrites + expression)
	if err != nil {
		t.Fatal(err)
	}
	if holds, _ := program.Run(writes).Next(); holds != true {
		t.Fatalf("%s gave %v for the writes %s", expression, holds, jsonOf(t, writes))
	}
}

func jsonOf(t *testing.T, value any) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		t.Error(err)
	}
	return text
}

func mergePatched(t *testing.T, text []byte, patch map[string]any) []byte {
	patched, err := jsonpatch.MergePatch(text, jsonOf(t, patch))
	if err != nil {
		t.Error(err)
	}
	return patched
}
