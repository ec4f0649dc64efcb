package e2e

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/testenv"
)

const formatProviders = "/deploymentmanager/v2beta/projects/test-project/global/typeProviders"

// TestWriteFormatFixture is run once for each new format: GATEWAY_TEST_NEW_FORMAT=2 go test ./e2e -run WriteFormat.
func TestWriteFormatFixture(t *testing.T) {
	format := os.Getenv("GATEWAY_TEST_NEW_FORMAT")
	if format == "" {
		t.Skip("GATEWAY_TEST_NEW_FORMAT is not set")
	}
	folder, cloud := filepath.Join("testdata", "formats", format), filepath.Join(t.TempDir(), "cloud")
	mustSucceed(t, os.Mkdir(folder, 0o755))
	r := newCrashRig(t, sandbox.Options{StateFile: cloud})
	r.fillState()
	answers, err := json.MarshalIndent(r.currentAnswers(), "", " ")
	mustSucceed(t, err)

	held, _ := r.cloud.holdCalls(t, "/operations/")
	beginApply(t, r.gateway.Client, "unfinished", "resources:"+restoreService("late", "app:1"))
	waitUntil(t, "the rollout is being waited for", func() bool { return held.Load() > 0 })
	r.gateway.kill()

	resources, err := os.ReadFile(cloud)
	mustSucceed(t, errors.Join(err,
		os.WriteFile(filepath.Join(folder, formatCloud), resources, 0o644),
		os.WriteFile(filepath.Join(folder, formatAnswers), append(answers, '\n'), 0o644),
		os.WriteFile(filepath.Join(folder, formatState), dumpState(t, r.state), 0o644)))
}

func (r *crashRig) fillState() {
	for _, call := range [][2]string{
		{"secretmanager.googleapis.com/v1/projects/test-project/secrets?secretId=db", `{"replication": {"automatic": {}}}`},
		{"secretmanager.googleapis.com/v1/projects/test-project/secrets/db:addVersion", `{"payload": {"data": "ZXhhbXBsZQ=="}}`},
		{"storage.googleapis.com/storage/v1/b?project=test-project", `{"name": "theirs", "location": "US"}`},
		{"cloudresourcemanager.googleapis.com/v1/projects/test-project:setIamPolicy",
			`{"policy": {"bindings": [{"role": "roles/browser", "members": ["user:first@example.com"]}]}}`},
	} {
		callDirectly(r.T, r.cloud.Sandbox, http.MethodPost, call[0], call[1])
	}
	g := r.gateway
	g.OK(http.MethodPost, formatProviders, `{"name": "registered", "descriptorUrl": "https://pubsub.googleapis.com/$discovery/rest?version=v1"}`)
	config, err := os.ReadFile(filepath.Join("testdata", "formats", "every-kind.yaml"))
	mustSucceed(r.T, err)
	shop, description := requestOf(string(config)), "Every kind of record"
	shop.Description, shop.Labels = &description, &[]model.Label{{Key: "team", Value: "shop"}}
	wantSuccess(r.T, g.Apply("shop", shop))

	g.Deploy("previewed", "resources:"+restoreService("next", "app:1"))
	preview := requestOf("resources:" + restoreService("next", "app:2"))
	preview.Preview = true
	wantSuccess(r.T, g.Apply("previewed", preview))

	g.Deploy("producer", formatProducer(r.T))
	g.Deploy("consumer", formatConsumer)
	plan := requestOf(formatConsumer)
	plan.Message = "Nothing new"
	g.OK(http.MethodPost, "deployments/consumer/plans", plan)

	g.Deploy("failed", "resources:"+restoreService("broken", "app:1"))
	if op := g.Apply("failed", requestOf("resources:"+restoreService("broken", "missing:1"))); len(op.Errors) == 0 {
		r.Fatal("the rollout of a missing image should fail")
	}
}

func (r *crashRig) currentAnswers() map[string]json.RawMessage {
	answers := map[string]json.RawMessage{}
	keep := func(path, list string) []string {
		reply := r.gateway.OK(http.MethodGet, path, nil)
		answers[path] = reply.Body
		return strings.Split(reply.Text(list+"[*].name"), ",")
	}
	keep("deployments/previewed:plan", "changes")
	keep("providers/registered", "collections")
	for _, name := range formatDeployments[:3] {
		keep("deployments/"+name, "labels")
		keep("deployments/"+name+"/resources", "resources")
		for _, manifest := range keep("deployments/"+name+"/manifests", "manifests") {
			keep("deployments/"+name+"/manifests/"+manifest, "outputs")
		}
		for _, operation := range keep("deployments/"+name+"/operations", "operations") {
			keep("operations/"+operation+"?steps=true", "steps")
		}
	}
	return answers
}

// dumpState returns SQL in which text can be read. The lease has run out, and names no machine.
func dumpState(t *testing.T, state string) []byte {
	runSQL(t, state, "UPDATE jobs SET holder = X'', expires = 0")
	dump, err := exec.Command(testenv.Require(t, "sqlite3"), state, ".dump").Output()
	mustSucceed(t, err)
	return regexp.MustCompile(`X'[0-9a-f]+'`).ReplaceAllFunc(dump, func(literal []byte) []byte {
		text, _ := hex.DecodeString(string(literal[2 : len(literal)-1]))
		if !utf8.Valid(text) || bytes.ContainsFunc(text, unicode.IsControl) {
			return literal
		}
		return []byte("CAST('" + strings.ReplaceAll(string(text), "'", "''") + "' AS BLOB)")
	})
}
