package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
)

const (
	project = "bench"
	token   = "a-token-for-the-bench-alone"
)

// lab is one scenario's folder, environment and processes. As in a test, a fault ends what is being measured.
type lab struct {
	settings
	out      io.Writer
	dir      string
	env      []string
	states   int
	cleanups []func()
	failed   bool
}

// ended unwinds to the nearest scope.
type ended struct{}

// scope runs a measurement, and then cleans up after it.
func (l *lab) scope(measure func()) {
	outer := l.cleanups
	l.cleanups = nil
	defer func() {
		for _, cleanup := range slices.Backward(l.cleanups) {
			cleanup()
		}
		l.cleanups = outer
		if cause := recover(); cause != nil && cause != (ended{}) {
			panic(cause)
		}
	}()
	measure()
}

// These make a lab a testenv.T.

func (l *lab) Helper()                {}
func (l *lab) Cleanup(cleanup func()) { l.cleanups = append(l.cleanups, cleanup) }
func (l *lab) Fatal(args ...any)      { l.Fatalf("%s", fmt.Sprint(args...)) }

func (l *lab) Fatalf(format string, args ...any) {
	l.failed = true
	l.Skipf("FAILED: "+format, args...)
}

func (l *lab) Skipf(format string, args ...any) {
	l.say(format, args...)
	panic(ended{})
}

func (l *lab) say(format string, args ...any) { fmt.Fprintf(l.out, "\n"+format+"\n", args...) }

func (l *lab) check(err error) {
	if err != nil {
		l.Fatal(err)
	}
}

// prepare gives every program a home, credentials and a proxy of its own, so that none can reach Google.
func (l *lab) prepare() {
	var err error
	l.gateway, err = filepath.Abs(l.gateway)
	l.check(err)
	l.dir, err = os.MkdirTemp("", "gateway-bench-")
	l.check(err)
	l.Cleanup(func() { _ = os.RemoveAll(l.dir) })

	mux := http.NewServeMux()
	mux.HandleFunc("POST /token", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"access_token": "loopback", "token_type": "Bearer", "expires_in": 3600}`)
	})
	elsewhere := l.listen(mux)
	credentials := l.write("credentials.json", fmt.Sprintf(
		`{"type": "authorized_user", "client_id": "id", "client_secret": "secret", "refresh_token": "refresh", "token_uri": %q}`,
		elsewhere.URL+"/token"))
	metadata := elsewhere.Listener.Addr().String()
	l.env = []string{
		"HOME=" + l.dir, "USER=bench", "GOOGLE_APPLICATION_CREDENTIALS=" + credentials, "GATEWAY_TOKEN=" + token,
		"CLOUDSDK_CORE_PROJECT=" + project, "HTTPS_PROXY=" + elsewhere.URL, "NO_PROXY=127.0.0.1",
		"GCE_METADATA_HOST=" + metadata, "GCE_METADATA_ROOT=" + metadata, "GCE_METADATA_IP=" + metadata,
	}
	for _, name := range []string{"PATH", "GATEWAY_PYTHON", "CLOUDSDK_PYTHON"} {
		l.env = append(l.env, name+"="+os.Getenv(name))
	}
}

func (l *lab) listen(handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	l.Cleanup(server.Close)
	return server
}

// write returns the path of the file.
func (l *lab) write(name, text string) string {
	path := filepath.Join(l.dir, name)
	l.check(os.MkdirAll(filepath.Dir(path), 0o700))
	l.check(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// newSQLite returns a state that does not exist yet.
func (l *lab) newSQLite() string {
	l.states++
	return filepath.Join(l.dir, fmt.Sprintf("state-%d.db", l.states))
}
