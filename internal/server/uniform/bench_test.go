package uniform_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
)

// BenchmarkGet reads one service, or a new one each time, through the gateway, with its token check and access log, and through a bare
// proxy. The upstream repeats a stored answer, so that little but the two is measured.
func BenchmarkGet(b *testing.B) {
	maker := gatewaytest.Start(b, gatewaytest.Options{App: app.Options{UniformOnly: true}})
	maker.OK("POST", services+at, service("web", "nginx"))
	stored := httptest.NewRecorder()
	const path = "/run.googleapis.com/v2/projects/test-project/locations/us-central1/services/web"
	maker.Sandbox.ServeHTTP(stored, httptest.NewRequest(http.MethodGet, path, nil))
	google := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Path == "/token" {
			_, _ = io.WriteString(w, `{"access_token": "t", "expires_in": 3600}`)
			return
		}
		_, _ = w.Write(stored.Body.Bytes())
	}))
	defer google.Close()

	credentials := filepath.Join(b.TempDir(), "credentials.json")
	if err := os.WriteFile(credentials, []byte(`{"type": "authorized_user", "refresh_token": "r", "token_uri": "`+google.URL+`/token"}`), 0o600); err != nil {
		b.Fatal(err)
	}
	b.Setenv("GOOGLE_APPLICATION_CREDENTIALS", credentials)
	b.Setenv("GCE_METADATA_HOST", google.Listener.Addr().String())
	log := zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(zap.NewProductionEncoderConfig()), zapcore.AddSync(io.Discard), zap.InfoLevel))
	g := gatewaytest.Start(b, gatewaytest.Options{Real: true, App: app.Options{Upstream: google.URL, Log: log}})
	const collection = "/v1/projects/test-project/" + services
	b.Run("gateway/same", func(b *testing.B) { hammer(b, g.Token, func(int64) string { return g.URL + collection + "/web" + at }) })
	b.Run("gateway/distinct", func(b *testing.B) {
		hammer(b, g.Token, func(n int64) string { return g.URL + collection + "/web" + strconv.FormatInt(n, 10) + at })
	})

	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: google.Listener.Addr().String()})
	proxy.Transport = &http.Transport{MaxIdleConnsPerHost: 256}
	front := httptest.NewServer(proxy)
	defer front.Close()
	b.Run("proxy", func(b *testing.B) { hammer(b, g.Token, func(int64) string { return front.URL + path }) })
}

func hammer(b *testing.B, token string, nthURL func(int64) string) {
	var sent atomic.Int64
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}
	defer client.CloseIdleConnections()
	b.ReportAllocs()
	b.SetParallelism(16)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			request, _ := http.NewRequest(http.MethodGet, nthURL(sent.Add(1)), nil)
			request.Header.Set("Authorization", "Bearer "+token)
			response, err := client.Do(request)
			if err != nil || response.StatusCode != http.StatusOK {
				b.Errorf("got %v, %v", response, err)
				return
			}
			_, _ = io.Copy(io.Discard, response.Body)
			response.Body.Close()
		}
	})
}
