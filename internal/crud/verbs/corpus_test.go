package verbs_test

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/testenv"
)

// TestRealConfigs checks that the properties which Google's sample configs give each built-in type are accepted.
func TestRealConfigs(t *testing.T) {
	files := must(filepath.Glob(filepath.Join(testenv.Shared(t, "corpus/expected"), "*.json")))
	w := newWorld(t, sandbox.Options{})
	blank := regexp.MustCompile(`<FIXME:[^>]*>`)
	total, accepted := 0, 0
	for _, file := range files {
		var resources []struct {
			Name, Type, Action string
			Properties         map[string]any
		}
		w.ok(document.DecodeJSON(blank.ReplaceAll(must(os.ReadFile(file)), []byte("filled-in")), &resources))
		for _, r := range resources {
			if name, err := w.catalog.ParseName(r.Type + r.Action); err == nil && name.Project != "" {
				continue
			}
			total++
			typ, err := w.catalog.Resolve(t.Context(), r.Type+r.Action)
			if err == nil {
				problems, _ := typ.Checker().Validate(t.Context(), r.Properties)
				if misplaced := typ.Checker().Misplaced(r.Properties); misplaced != nil {
					t.Errorf("%s: %s would be refused: %v", filepath.Base(file), r.Type+r.Action, misplaced)
				}
				_, err = crud.Resource{Type: typ, Project: project, Deployment: "dep", Name: r.Name, Properties: r.Properties}.Declare(t.Context())
				err = errors.Join(problems.Err(), err)
			}
			if err != nil {
				t.Logf("%s: %s: %v", filepath.Base(file), r.Type+r.Action, err)
				continue
			}
			accepted++
		}
	}
	t.Logf("%d of %d resources are accepted", accepted, total)
	if total == 0 || accepted*100 < total*97 {
		t.Errorf("%d of %d resources are accepted; want 97%%", accepted, total)
	}
}
