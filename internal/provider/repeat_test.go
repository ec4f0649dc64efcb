package provider_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/testenv"
)

func TestARepeatedKeyInAProviderFileIsRefused(t *testing.T) {
	file := filepath.Join(t.TempDir(), "run-v2.yaml")
	if err := os.WriteFile(file, []byte("collectionOverrides: []\n\ncollectionOverrides: []\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := provider.NewCatalog(provider.Options{Dir: filepath.Dir(file)})
	testenv.WantError(t, err, file+`:3: the key "collectionOverrides" is already at `+file+":1")
}
