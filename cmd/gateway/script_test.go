package main

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/dm-gateway/gateway/internal/testenv"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"gateway": main}) }

// TestScripts runs the scenarios. Each starts with the files of testdata/configs and a home of its own.
func TestScripts(t *testing.T) {
	// With no service account, so that looking for credentials fails here and leaves the machine alone.
	metadata := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(metadata.Close)
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", "script"),
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("XDG_DATA_HOME", filepath.Join(env.WorkDir, "data"))
			env.Setenv("GCE_METADATA_HOST", metadata.Listener.Addr().String())
			env.Setenv("GATEWAY_PYTHON", os.Getenv("GATEWAY_PYTHON"))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return os.CopyFS(env.WorkDir, os.DirFS(filepath.Join("testdata", "configs")))
		},
		Condition: func(condition string) (bool, error) { return provides(t, condition) },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "await": await, "http": request, "replace": replace, "google-user": googleUser,
		},
	})
}

// provides answers [python] and [curl]. CI must have both.
func provides(t *testing.T, condition string) (bool, error) {
	var err error
	switch condition {
	case "python":
		err = exec.Command(filepath.Join(testenv.Root(t), "scripts", "find-python"), "--no-install").Run()
	case "curl":
		_, err = exec.LookPath("curl")
	default:
		return false, errors.New("unknown condition " + condition)
	}
	if os.Getenv("CI") != "" {
		return err == nil, err
	}
	return err == nil, nil
}

// exits CODE PROGRAM ARG... runs a program and checks its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			ts.Fatalf("%v", err)
		}
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// await FILE REGEXP [VARIABLE] waits for a file to match, and keeps the first group in the variable.
func await(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile(args[1])
	var text []byte
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		text, _ = os.ReadFile(ts.MkAbs(args[0])) // it may not be there yet
		if match := pattern.FindSubmatch(text); match != nil {
			if len(args) > 2 {
				ts.Setenv(args[2], string(match[1]))
			}
			return
		}
	}
	ts.Fatalf("%s never matched %s:\n%s", args[0], args[1], text)
}

// http STATUS METHOD URL [BODY] makes a call with $GATEWAY_TOKEN, and prints the answer.
func request(ts *testscript.TestScript, _ bool, args []string) {
	call, err := http.NewRequest(args[1], args[2], strings.NewReader(strings.Join(args[3:], "")))
	ts.Check(err)
	call.Header.Set("Content-Type", "application/json")
	if token := ts.Getenv("GATEWAY_TOKEN"); token != "" {
		call.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(call)
	ts.Check(err)
	defer response.Body.Close()
	_, err = io.Copy(ts.Stdout(), response.Body)
	ts.Check(err)
	if strconv.Itoa(response.StatusCode) != args[0] {
		ts.Fatalf("status %d, want %s", response.StatusCode, args[0])
	}
}

// replace FILE OLD NEW edits a file.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s has no %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o600))
}

// google-user TOKEN signs in: Application Default Credentials give that access token from now on.
func googleUser(ts *testscript.TestScript, _ bool, args []string) {
	tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"access_token": "`+args[0]+`", "token_type": "Bearer", "expires_in": 3600}`)
	}))
	ts.Defer(tokens.Close)
	file := ts.MkAbs("credentials.json")
	ts.Check(os.WriteFile(file, []byte(`{"type": "authorized_user", "client_id": "id", "client_secret": "secret",
		"refresh_token": "refresh", "token_uri": "`+tokens.URL+`"}`), 0o600))
	ts.Setenv("GOOGLE_APPLICATION_CREDENTIALS", file)
}
