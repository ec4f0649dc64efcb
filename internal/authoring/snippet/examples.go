package snippet

import (
	"embed"
	"io/fs"
	"strings"
	"sync"

	"github.com/dm-gateway/gateway/internal/document"
)

// A file has one API's examples, with --- between them. Each is a config whose last resource has the type that it
// shows. The files, and the examples in each, are in the order of how often people use their types.
//
//go:embed examples
var exampleFiles embed.FS

// Example is a config that was written for a common type, with whatever that depends on.
type Example struct{ Type, Config string }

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
			shown, _ := resources[len(resources)-1].Get("type").Text()
			all = append(all, Example{shown, config})
		}
	}
	return all
})
