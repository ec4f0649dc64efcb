package fields

import (
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/ident"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
)

// Masked copies the fields that a mask names from sent to a copy of old; those that sent lacks are cleared.
func Masked(old, sent obj.Map, mask string, schema *discovery.Field) (obj.Map, error) {
	result := obj.Clone(old)
	for path := range strings.SplitSeq(mask, ",") {
		keys, ok := MaskKeys(strings.TrimSpace(path), schema)
		if !ok {
			return nil, apierr.Invalid("Invalid update mask: %q is not a field path of the resource.", path)
		}
		obj.Assign(result, obj.CloneValue(obj.At(sent, keys...)), keys...)
	}
	return result, nil
}

// MaskKeys splits a mask's path. A map's key may be in backticks; a list's elements cannot be named.
func MaskKeys(path string, schema *discovery.Field) (keys []string, ok bool) {
	for more := true; more; {
		var key string
		if quoted, isQuoted := strings.CutPrefix(path, "`"); isQuoted {
			key, path, _ = strings.Cut(quoted, "`")
			path, more = strings.CutPrefix(path, ".")
		} else {
			key, path, more = strings.Cut(path, ".")
		}
		if !schema.Open() {
			key = ident.CamelCase(key)
		}
		if schema = schema.Child(key); schema == nil {
			return nil, false
		}
		keys = append(keys, key)
	}
	return keys, true
}

// MergePatch is RFC 7396.
func MergePatch(old, patch obj.Map) obj.Map {
	result := obj.With(old, patch)
	for key, value := range patch {
		if nested, ok := value.(obj.Map); ok {
			result[key] = MergePatch(obj.Child(old, key), nested)
		}
	}
	return result
}
