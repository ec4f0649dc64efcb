package gatewaytest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/dm-gateway/gateway/internal/testenv"
)

var binary struct {
	once   sync.Once
	folder string
	err    error
}

// Binary builds cmd/gateway, once, and returns its path. A package that uses it calls Main from TestMain.
// GATEWAY_TEST_BINARY names a binary to test in its place, such as one from a release's archive.
func Binary(t testing.TB) string {
	t.Helper()
	if chosen := os.Getenv("GATEWAY_TEST_BINARY"); chosen != "" {
		if !filepath.IsAbs(chosen) {
			t.Fatalf("GATEWAY_TEST_BINARY is %s, but it must be an absolute path", chosen)
		}
		return chosen
	}
	root := testenv.Root(t)
	binary.once.Do(func() {
		if binary.folder, binary.err = os.MkdirTemp("", "gateway-test-"); binary.err != nil {
			return
		}
		build := exec.Command("go", "build", "-o", binary.folder, "./cmd/gateway")
		build.Dir = root
		if output, err := build.CombinedOutput(); err != nil {
			binary.err = fmt.Errorf("build the gateway: %w\n%s", err, output)
		}
	})
	if binary.err != nil {
		t.Fatal(binary.err)
	}
	return filepath.Join(binary.folder, "gateway")
}

// Main runs a package's tests, and removes what Binary built.
func Main(m *testing.M) {
	m.Run()
	if binary.folder != "" {
		os.RemoveAll(binary.folder)
	}
}
