package snippet

import (
	"embed"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
)

// A file has one API's examples, with --- between them. Each is a config whose last resource has the type that it
// shows. The files, and the examples in each, are in the order of how often people use their types.
//
//go:embed examples
var exampleFiles embed.FS

// Example is a config that was written for a common type, with whatever that depends on.
type Example struct {
	Type, Config string
	// fields are the properties of its last resource.
	fields []string
}

// Unversioned is a built-in type's name without its API's version.
func Unversioned(typeName string) string {
	name, collection, _ := strings.Cut(typeName, ":")
	return name[:strings.LastIndex(name, "-")+1] + ":" + collection
}

// exampleFor falls back on the example for another version of the API, if this one has all of its fields.
func exampleFor(d *provider.Description) (config string) {
	lacks := func(field string) bool {
		return !slices.Contains(d.Parameters, field) && (d.Schema == nil || d.Schema.Properties[field] == nil)
	}
	for _, example := range Examples() {
		if example.Type == d.Type {
			return example.Config
		}
		if config == "" && Unversioned(example.Type) == Unversioned(d.Type) && !slices.ContainsFunc(example.fields, lacks) {
			config = strings.ReplaceAll(example.Config, example.Type+"\n", d.Type+"\n")
		}
	}
	return config
}

// Examples returns those of the common types, the most used first. Callers must not change the result.
func Examples() []Example { return examples() }

var examples = sync.OnceValue(func() (all []Example) {
	files, _ := fs.Glob(exampleFiles, "examples/*.yaml") // the pattern is well formed
	for _, file := range files {
		text, _ := exampleFiles.ReadFile(file)
		for config := range strings.SplitSeq(string(text), "---\n") {
			root, problems := document.Parse(file, []byte(config))
			if problems != nil {
				panic(problems) // a test reads them all
			}
			resources := root.Get("resources").Items
			last := resources[len(resources)-1]
			shown, _ := last.Get("type").Text()
			all = append(all, Example{shown, config, last.Get("properties").Keys()})
		}
	}
	return all
})
