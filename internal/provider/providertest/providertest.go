// Package providertest gives tests the built-in types, with no network.
package providertest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
)

// Catalog has the built-in providers and, unless dir is empty, the operator's files there.
func Catalog(t testing.TB, dir string) *provider.Catalog {
	t.Helper()
	c, err := provider.NewCatalog(provider.Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// Resolve returns a catalog's type by its full or legacy name.
func Resolve(t testing.TB, c *provider.Catalog, name string) *provider.Type {
	t.Helper()
	typ, err := c.Resolve(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	return typ
}

// Builtin returns a type as the built-in files alone have it.
func Builtin(t testing.TB, name string) *provider.Type {
	t.Helper()
	return Resolve(t, Catalog(t, ""), name)
}

// WithFile returns a type with an operator's file, which has these overrides, laid over its provider.
func WithFile(t testing.TB, providerName, collection, overrides string) *provider.Type {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, providerName+".yaml"), []byte("collectionOverrides: ["+overrides+"]"), 0o600); err != nil {
		t.Fatal(err)
	}
	return Resolve(t, Catalog(t, dir), "gcp-types/"+providerName+":"+collection)
}

// YAML decodes an object.
func YAML(t testing.TB, text string) (object map[string]any) {
	t.Helper()
	if err := document.Unmarshal("test", []byte(text), &object); err != nil {
		t.Fatal(err)
	}
	return object
}
