package template

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/dm-gateway/gateway/internal/document"
)

// applySchema returns an instance's properties with the defaults of its template's schema, if it has one.
func (x *expansion) applySchema(in *instance) (properties *document.Node, ok bool) {
	before := len(x.checker.problems.List())
	properties = x.resolver.bindOutputs(in.entry.Get("properties"))
	if len(x.checker.problems.List()) > before {
		return nil, false
	}
	name := in.template + SchemaSuffix
	if _, hasSchema := x.files[name]; !hasSchema {
		return properties, true
	}
	schema := x.schema(name)
	if schema == nil {
		return nil, false
	}
	if properties.IsNull() {
		properties = document.NewMap(in.entry.Position, nil)
	}
	properties, problems := schema.Complete(properties)
	for _, problem := range problems {
		problem.Message = fmt.Sprintf("%s (%s, for %q)", plainReferences(problem.Message), name, in.name)
		if problem.Path != "" && !strings.HasPrefix(problem.Path, "[") {
			problem.Path = "." + problem.Path
		}
		if problem.Path != "" {
			problem.Path = "properties" + problem.Path
		}
		x.checker.problems.Add(problem)
	}
	return properties, problems == nil
}

// schema returns nil, and reports why once, if the schema is broken.
func (x *expansion) schema(name string) *document.Schema {
	schema, known := x.schemas[name]
	if known {
		return schema
	}
	schema, err := x.cache.compile(Import{Name: name, Content: x.files[name]})
	if problems, broken := errors.AsType[document.Problems](err); broken {
		x.checker.problems.Add(problems...)
	} else {
		x.checker.checkImports(schema.Root)
	}
	x.schemas[name] = schema
	return schema
}

// schemaCache keeps compiled schemas between expansions, since a deployment's templates seldom change.
type schemaCache struct {
	mutex    sync.Mutex
	compiled map[Import]*document.Schema
	size     int
}

func (c *schemaCache) compile(file Import) (*document.Schema, error) {
	const capacity = 4 << 20
	c.mutex.Lock()
	schema := c.compiled[file]
	c.mutex.Unlock()
	if schema != nil {
		return schema, nil
	}
	schema, err := document.CompileSchema(file.Name, []byte(file.Content))
	if err != nil {
		return nil, err
	}
	size := len(file.Content) + schema.Root.Size()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.compiled == nil || c.size+size > capacity {
		c.compiled, c.size = map[Import]*document.Schema{}, 0
	}
	c.compiled[file] = schema
	c.size += size
	return schema, nil
}
