package template_test

import (
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/template/load"
	"github.com/dm-gateway/gateway/internal/testenv"
)

func loadExample(t testing.TB, name string) template.Source {
	t.Helper()
	config, err := load.Read(filepath.Join(testenv.Root(t), "examples", name, "config.yaml"), "")
	if err != nil {
		t.Fatal(err)
	}
	return config.Source
}

func TestTheExamplesAgree(t *testing.T) {
	jinja, py := template.MustExpand(t, loadExample(t, "jinja")), template.MustExpand(t, loadExample(t, "python"))
	if diff := cmp.Diff(jinja.Expanded(), py.Expanded()); diff != "" || len(jinja.Resources) != 2 {
		t.Errorf("%d resources; %s", len(jinja.Resources), diff)
	}
}

// BenchmarkWarmExpansion expands the examples back to back, each in a fresh worker.
func BenchmarkWarmExpansion(b *testing.B) {
	for _, language := range []string{"yaml", "jinja", "python"} {
		source := loadExample(b, language)
		b.Run(language, func(b *testing.B) {
			template.MustExpand(b, source)
			for b.Loop() {
				template.MustExpand(b, source)
			}
		})
	}
}
