// Package opentofu_test uses OpenTofu's Google provider as a witness that this project did not write.
package opentofu_test

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/testenv"
)

// longestRun ends a run in which the provider waits for something that the sandbox never does.
const longestRun = 4 * time.Minute

// tofu runs OpenTofu in a folder of its own. All that it sends, to any host, ends at a sandbox.
type tofu struct {
	t       *testing.T
	program string
	folder  string
	env     []string
	url     string // of the sandbox, for custom endpoints
}

// newTofu needs tofu on PATH, and Google's provider in the folder "plugins" beside its "bin", as
// conda-forge's opentofu and terraform-provider-google install them.
func newTofu(t *testing.T, box *sandbox.Sandbox) *tofu {
	t.Helper()
	program, err := filepath.EvalSymlinks(testenv.Require(t, "tofu"))
	check(t, err)
	plugins := filepath.Join(filepath.Dir(program), "..", "plugins")
	if _, err := os.Stat(filepath.Join(plugins, "registry.terraform.io", "hashicorp", "google")); err != nil {
		testenv.Missing(t, "OpenTofu's Google provider")
	}
	proxy, certificate := serveAsGoogle(t, box)
	f := &tofu{t: t, program: program, folder: t.TempDir(), url: proxy.URL}
	settings := fmt.Appendf(nil, "provider_installation {\n filesystem_mirror { path = %q }\n}\n", plugins)
	f.env = []string{
		"HOME=" + f.folder, "CHECKPOINT_DISABLE=1", "TF_CLI_CONFIG_FILE=" + f.write("tofurc", settings),
		"HTTP_PROXY=" + proxy.URL, "HTTPS_PROXY=" + proxy.URL, "SSL_CERT_FILE=" + f.write("google.pem", certificate),
		"GCE_METADATA_HOST=" + proxy.Listener.Addr().String(),
	}
	return f
}

// write returns the file's path.
func (f *tofu) write(name string, content []byte) string {
	f.t.Helper()
	path := filepath.Join(f.folder, name)
	check(f.t, os.WriteFile(path, content, 0o600))
	return path
}

func (f *tofu) run(arguments ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(f.t.Context(), longestRun)
	defer cancel()
	var complaints bytes.Buffer
	command := exec.CommandContext(ctx, f.program, append(arguments, "-no-color")...)
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	command.WaitDelay = 10 * time.Second
	command.Dir = f.folder
	command.Env = f.env
	command.Stderr = &complaints
	output, err := command.Output()
	if err != nil {
		return output, fmt.Errorf("tofu %v: %w\n%s", arguments, err, &complaints)
	}
	return output, nil
}

func (f *tofu) mustRun(arguments ...string) {
	f.t.Helper()
	if output, err := f.run(arguments...); err != nil {
		f.t.Fatalf("%v\n%s", err, output)
	}
}

// serveAsGoogle serves a sandbox at /HOST/PATH, and as a proxy whose every tunnel leads to that sandbox.
// It also returns the certificate that a client of the tunnels must trust.
func serveAsGoogle(t *testing.T, box *sandbox.Sandbox) (*httptest.Server, []byte) {
	certificate := googleCertificate(t)
	secure := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.URL.RawPath = "/" + r.Host + r.URL.EscapedPath()
		r.URL.Path = "/" + r.Host + r.URL.Path
		box.ServeHTTP(w, r)
	}))
	secure.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	secure.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError) // the provider drops spare connections
	secure.StartTLS()
	t.Cleanup(secure.Close)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			box.ServeHTTP(w, r)
		} else if err := tunnel(w, secure.Listener.Addr().String()); err != nil {
			t.Errorf("open a tunnel: %v", err)
		}
	}))
	t.Cleanup(proxy.Close)
	return proxy, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})
}

func tunnel(w http.ResponseWriter, address string) error {
	server, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	defer server.Close()
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	defer client.Close()
	// Either side ends a tunnel by hanging up, so errors from here on are none.
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(client, server) }()
	_, _ = io.Copy(server, client)
	return nil
}

func googleCertificate(t *testing.T) tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	template := &x509.Certificate{DNSNames: []string{"*.googleapis.com"}, NotAfter: time.Now().Add(time.Hour)}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	check(t, err)
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
