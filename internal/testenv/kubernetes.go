package testenv

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// kubernetesModule carries descriptions that a Kubernetes API server produced. None of its code is used, so it
// stays out of go.mod.
const kubernetesModule = "k8s.io/kube-openapi@v0.0.0-20240228011516-70dd3763d340"

// KubernetesDescriptions returns Kubernetes' own Swagger 2 and OpenAPI 3 descriptions, by those names.
func KubernetesDescriptions(t testing.TB) map[string][]byte {
	t.Helper()
	download := exec.CommandContext(t.Context(), Require(t, "go"), "mod", "download", "-json", kubernetesModule)
	download.Dir = t.TempDir()
	var module struct{ Dir string }
	if output, err := download.Output(); err != nil || json.Unmarshal(output, &module) != nil {
		Missing(t, "the module "+kubernetesModule)
	}
	descriptions := map[string][]byte{}
	for name, file := range map[string]string{
		"Swagger 2": "pkg/schemaconv/testdata/swagger.json",
		"OpenAPI 3": "pkg/openapiconv/testdata_generated_from_k8s/v3_api.v1.json",
	} {
		text, err := os.ReadFile(filepath.Join(module.Dir, file))
		if err != nil {
			t.Fatal(err)
		}
		descriptions[name] = text
	}
	return descriptions
}
