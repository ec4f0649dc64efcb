package doctor

import (
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template/python"
	"github.com/dm-gateway/gateway/internal/testenv"
)

// secret stands for every credential. No finding may show it.
const secret = "1//hunter2"

func expect(t *testing.T, got Finding, status Status, parts ...string) {
	t.Helper()
	text := got.Message + "\n" + got.Hint
	if got.Status != status || strings.Contains(text, "hunter2") {
		t.Errorf("want %s and no secret, got %s: %s", status, got.Status, text)
	}
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in: %s", part, text)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(text), 0o700))
	return path
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// isolate hides this machine's credentials, and stands in for its metadata server.
func isolate(t *testing.T, metadata http.HandlerFunc) {
	t.Setenv("GCE_METADATA_HOST", serve(t, metadata))
	t.Setenv("HOME", t.TempDir())
	t.Setenv("CLOUDSDK_CONFIG", t.TempDir())
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", "")
}

func TestPython(t *testing.T) {
	m := &Machine{}
	if _, err := m.inspectRuntime(t.Context()); err != nil {
		testenv.Missing(t, fmt.Sprintf("Python (%v)", err))
	}
	expect(t, m.python(t.Context()), OK, "is Python 3.")
	if m.runtime.Confined {
		expect(t, m.confinement(t.Context()), OK)
	}
}

func TestAPythonThatWillNotDo(t *testing.T) {
	for python, parts := range map[string][]string{
		filepath.Join(t.TempDir(), "absent"):                                  {"absent does not run", "apt-get install"},
		write(t, "bare", "#!/bin/sh\necho '{\"missing\": [\"six\"]}'"):        {"bare lacks six", "pip install", "Plain YAML"},
		write(t, "broken", "#!/bin/sh\necho '{\"executable\": \"/bin/sh\"}'"): {"could not load the template worker", "GATEWAY_PYTHON"},
	} {
		t.Setenv("GATEWAY_PYTHON", python)
		m := &Machine{}
		expect(t, m.python(t.Context()), Failed, parts...)
		expect(t, m.confinement(t.Context()), Skipped, "without Python")
	}
}

func TestConfinement(t *testing.T) {
	expect(t, judgeConfinement(python.Runtime{Confined: true}, false), OK)
	expect(t, judgeConfinement(python.Runtime{}, false), Warning, "serve refuses them", "--trust-templates")
	expect(t, judgeConfinement(python.Runtime{}, true), Warning, "the gateway's own rights")
	expect(t, judgeConfinement(python.Runtime{Refusal: errors.New("prctl(22)")}, true), Failed, "prctl(22)", "seccomp")
}

func TestCredentials(t *testing.T) {
	answer := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}
	}
	token := answer(http.StatusOK, `{"access_token": "`+secret+`", "expires_in": 3600}`)
	echo := func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body)
		http.Error(w, "cannot forward "+string(request), http.StatusBadGateway)
	}
	user := func(tokens http.HandlerFunc) string {
		return fmt.Sprintf(`{"type": "authorized_user", "client_id": "id", "client_secret": "client", "refresh_token": %q, "token_uri": %q}`,
			secret, "http://"+serve(t, tokens))
	}
	for name, c := range map[string]struct {
		variable string
		status   Status
		says     []string
	}{
		"none":    {"", Failed, []string{"no Google credentials", "application-default login", "--sandbox"}},
		"working": {write(t, "user.json", user(token)), OK, []string{"authorized_user"}},
		"revoked": {
			write(t, "user.json", user(answer(http.StatusBadRequest, `{"error": "invalid_grant"}`))),
			Failed, []string{"revoked", "application-default login"},
		},
		"a proxy quotes the request": {write(t, "user.json", user(echo)), Failed, []string{"cannot forward", "Check the network"}},
		"a key in place of its path": {user(token), Failed, []string{"is not the path of a file"}},
		"a file that is cut short":   {write(t, "user.json", `{"refresh_token": "`+secret), Failed, []string{"no Google credentials"}},
	} {
		t.Run(name, func(t *testing.T) {
			isolate(t, http.NotFound)
			t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", c.variable)
			expect(t, new(Machine).credentials(t.Context()), c.status, c.says...)
		})
	}
	isolate(t, token)
	expect(t, new(Machine).credentials(t.Context()), OK, "metadata server")
}

func TestState(t *testing.T) {
	isolate(t, http.NotFound)
	m := &Machine{Options: app.Options{State: filepath.Join(t.TempDir(), "state.db"), Sandbox: http.NotFoundHandler(), InProcess: true}}
	expect(t, m.state(t.Context()), OK, "will be set up")

	gateway, err := app.Open(t.Context(), m.Options)
	must(t, err)
	must(t, gateway.Close(t.Context()))
	expect(t, m.state(t.Context()), OK, "current format")
	unsandboxed := &Machine{Options: app.Options{State: m.Options.State}}
	expect(t, unsandboxed.state(t.Context()), Failed, "add --sandbox")
	m.StateRefusal = errors.New("CI is set")
	expect(t, m.state(t.Context()), Warning, "CI is set")

	db, err := sql.Open("sqlite", m.Options.State)
	must(t, err)
	defer db.Close()
	_, err = db.Exec(`DELETE FROM goose_db_version WHERE version_id > 1`)
	must(t, err)
	expect(t, m.state(t.Context()), Warning, fmt.Sprintf("has format 1, and its next use migrates it to %d", store.LatestFormat()), "Back it up")
	_, err = db.Exec(`UPDATE goose_db_version SET version_id = 999 WHERE version_id = 1`)
	must(t, err)
	expect(t, m.state(t.Context()), Failed, "use a newer gateway")
}

func TestAStateThatCannotBeReached(t *testing.T) {
	notADatabase := serve(t, http.NotFound)
	for state, says := range map[string]string{
		"postgres://u:hunter2@" + notADatabase + "/db":    "Check that the database is running",
		"postgres://u:hunter2%zz@" + notADatabase + "/db": "percent-encode",
		"mysql://u:hunter2@" + notADatabase + "/db":       "postgres:// URL",
	} {
		m := &Machine{Options: app.Options{State: state}}
		expect(t, m.state(t.Context()), Failed, says)
	}
}

func TestSettings(t *testing.T) {
	isolate(t, http.NotFound)
	rules := func(text string) string { return filepath.Dir(write(t, "rules.yaml", text)) }
	good := &Machine{Options: app.Options{Policy: rules(`rules: [{name: any, match: grant, require: "true", message: No.}]`)}}
	expect(t, good.settings(t.Context()), OK)
	for says, options := range map[string]app.Options{
		"access.yaml":            {AccessFile: write(t, "access.yaml", "grants: 5")},
		"rules.yaml":             {Policy: rules("rules: 5")},
		"provider files":         {Providers: filepath.Join(t.TempDir(), "absent")},
		"GATEWAY_TOKEN":          {Token: secret + " with spaces"},
		"GATEWAY_WEBHOOK_SECRET": {Webhook: "http://127.0.0.1/" + secret, WebhookSecret: secret + "!", PublicURL: "http://127.0.0.1"},
	} {
		m := &Machine{Options: options, Mistakes: errors.New("two flags disagree")}
		expect(t, m.settings(t.Context()), Failed, says, "two flags disagree")
	}
}

func TestWhatIsNotNeededIsNotLookedFor(t *testing.T) {
	isolate(t, func(http.ResponseWriter, *http.Request) { t.Error("the metadata server was asked") })
	m := &Machine{Options: app.Options{UniformOnly: true, Sandbox: http.NotFoundHandler()}}
	var got []string
	for _, finding := range Examine(t.Context(), m.Checks()).Findings {
		got = append(got, finding.Check+" "+string(finding.Status))
	}
	if want := "python skipped, confinement skipped, credentials skipped, state skipped, settings ok"; strings.Join(got, ", ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
