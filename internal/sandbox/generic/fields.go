package generic

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/fields"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
)

// factsOf returns the facts of a schema in a call. Only the collection's own resource has listed ones.
func factsOf(c *api.Call, schema *discovery.Field) *fields.Facts {
	if schema.SchemaName() != c.ResourceSchema().SchemaName() {
		return nil
	}
	return c.Route.Facts
}

// serverSets reports whether a top-level field of the call's resource is output only.
func serverSets(c *api.Call, name string) bool {
	field := c.ResourceSchema().Child(name)
	return field != nil && c.Route.Facts.IsOutputOnly(name, field)
}

// Settable returns what Google keeps of a body: no nulls, empty lists or output-only fields and, where
// the API is built on proto3, no zero values.
func Settable(c *api.Call, body obj.Map, schema *discovery.Field) obj.Map {
	facts := factsOf(c, schema)
	return fields.Without(body, schema, "", func(path string, field *discovery.Field, value any) bool {
		if facts.IsOutputOnly(path, field) {
			return true
		}
		switch v := value.(type) {
		case []any:
			return len(v) == 0
		case obj.Map:
			return len(v) == 0 && field.Open()
		}
		return !c.API.Legacy && isZero(value, field) && !slices.Contains(c.API.Optional, fields.LastKey(path))
	})
}

func isZero(v any, field *discovery.Field) bool {
	if values := field.Enum(); len(values) > 0 {
		return strings.HasSuffix(obj.Text(v), "_UNSPECIFIED")
	}
	return v == false || v == "" || v == json.Number("0") || v == "0" && field.Format() == "int64"
}

func readable(c *api.Call, body obj.Map, schema *discovery.Field) obj.Map {
	facts := factsOf(c, schema)
	return fields.Without(body, schema, "", func(path string, field *discovery.Field, _ any) bool {
		return facts.IsInputOnly(path, field)
	})
}
