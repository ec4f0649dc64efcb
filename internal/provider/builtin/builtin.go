// Package builtin has the provider files that are compiled in. API.yaml serves every version of an API, and
// API-VERSION.yaml one.
package builtin

import (
	"embed"
	"io/fs"
	"sync"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/definition"
)

//go:embed *.yaml
var files embed.FS

var decoded sync.Map // name to *definition.Definition

// Has reports whether there is a file of that name.
func Has(name string) bool {
	_, err := fs.Stat(files, name+".yaml")
	return err == nil
}

// File returns the file of that name, or an empty definition. It is shared, and must not be changed.
func File(name string) *definition.Definition {
	if known, ok := decoded.Load(name); ok {
		return known.(*definition.Definition)
	}
	def := &definition.Definition{}
	if read(name+".yaml", def) {
		decoded.Store(name, def)
	}
	return def
}

// read decodes an embedded file, and reports whether there is one. A test decodes them all.
func read(name string, into any) bool {
	text, err := files.ReadFile(name)
	if err != nil {
		return false
	}
	if err := document.UnmarshalStrict(name, text, into); err != nil {
		panic(err)
	}
	return true
}

// IrregularNames are the type names that follow no rule, each with its regular name.
var IrregularNames = sync.OnceValue(func() map[string]string {
	var names map[string]string
	read("irregular.names.yaml", &names)
	return names
})
