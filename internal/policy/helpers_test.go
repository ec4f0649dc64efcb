package policy_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/policy"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/binding"
)

const (
	services = "run-v2:projects.locations.services"
	web      = "projects/shop-prod/locations/us-central1/services/web"
)

var (
	today   = time.Date(2027, 6, 30, 23, 59, 0, 0, time.UTC)
	catalog = sync.OnceValue(func() *provider.Catalog { return must(provider.NewCatalog(provider.Options{})) })
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func load(t testing.TB, text string) (*policy.Set, error) {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "rules.yaml"), []byte(strings.TrimPrefix(text, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	return policy.Load(t.Context(), folder, catalog())
}

func object(text string) (value map[string]any) {
	if err := document.Unmarshal("test", []byte(text), &value); err != nil {
		panic(err)
	}
	return value
}

// write is a create of web, or a call if the type is a method.
func write(t testing.TB, typeName, body string) policy.Write {
	w := policy.Write{
		Type: must(catalog().Resolve(t.Context(), "gcp-types/"+typeName)), Action: policy.Create,
		Name: web, Project: "shop-prod", Deployment: "shop", Caller: "dev@example.com", Resource: object(body), Unknown: func(text string) bool { return strings.Contains(text, "$(") },
	}
	if w.Type.Kind() == binding.Action {
		w.Action = policy.Call
	}
	return w
}

// want compares a verdict with rules' names, which begin with ~ for a warning and ? for a deferral.
func want(t *testing.T, set *policy.Set, w policy.Write, rules ...string) policy.Verdict {
	t.Helper()
	verdict := set.Check(w, today)
	var got []string
	for _, v := range verdict.Denials {
		got = append(got, v.Rule)
	}
	for _, v := range verdict.Warnings {
		got = append(got, "~"+v.Rule)
	}
	for _, name := range verdict.Deferred {
		got = append(got, "?"+name)
	}
	if !slices.Equal(got, rules) {
		t.Errorf("%s of %s with %v: got %+v, want %q", w.Action, w.Type.Name(), w.Resource, verdict, rules)
	}
	return verdict
}
