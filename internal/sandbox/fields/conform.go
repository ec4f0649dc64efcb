package fields

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/ident"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
)

// Conformer checks a request body against its schema, and respells values as Google returns them.
type Conformer struct {
	Lenient bool // unknown fields are dropped, and any scalar passes for a string
}

// Object returns a checked copy of a body, or of the part of one at the dotted path where.
func (k Conformer) Object(o obj.Map, schema *discovery.Field, where string) (obj.Map, error) {
	result := make(obj.Map, len(o))
	for key, value := range o {
		if schema.Child(key) == nil && !k.Lenient && schema.Has(ident.CamelCase(key)) {
			key = ident.CamelCase(key)
		}
		field := schema.Child(key)
		if field == nil && k.Lenient {
			continue
		}
		if field == nil {
			return nil, apierr.Invalid("Invalid JSON payload received. Unknown name %q at '%s': Cannot find field.", key, where)
		}
		var err error
		if result[key], err = k.Value(value, field, strings.TrimPrefix(where+"."+key, ".")); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// Value does the same for a value of any type.
func (k Conformer) Value(v any, schema *discovery.Field, where string) (any, error) {
	if v == nil {
		return nil, nil
	}
	switch schema.Type() {
	case "any", "":
		return v, nil
	case "array":
		return k.list(v, schema, where)
	case "object":
		if o, ok := v.(obj.Map); ok {
			return k.Object(o, schema, where)
		}
	default:
		if scalar, ok := k.scalar(v, schema); ok {
			return scalar, nil
		}
	}
	shown, _ := json.Marshal(v) // it was decoded from JSON
	kind := strings.ToUpper(schema.Type())
	if len(schema.Enum()) > 0 {
		kind = "ENUM"
	}
	return nil, apierr.Invalid("Invalid value at '%s' (TYPE_%s), %.200s", where, kind, shown)
}

func (k Conformer) list(v any, schema *discovery.Field, where string) (any, error) {
	items, ok := v.([]any)
	if !ok {
		items = []any{v} // Google takes a lone value for a list of one
	}
	result := make([]any, 0, len(items))
	for i, item := range items {
		checked, err := k.Value(item, schema.Items(), where+"["+strconv.Itoa(i)+"]")
		if err != nil {
			return nil, err
		}
		if checked != nil {
			result = append(result, checked)
		}
	}
	return result, nil
}

func (k Conformer) scalar(v any, schema *discovery.Field) (any, bool) {
	s := obj.Text(v)
	_, isString := v.(string)
	if s == "" && !isString {
		return nil, false
	}
	switch format := schema.Format(); {
	case schema.Type() == "boolean":
		return strings.EqualFold(s, "true"), strings.EqualFold(s, "true") || strings.EqualFold(s, "false")
	case schema.Type() == "number":
		f, err := strconv.ParseFloat(s, 64)
		return json.Number(strconv.FormatFloat(f, 'f', -1, 64)), err == nil && !math.IsNaN(f) && !math.IsInf(f, 0)
	case schema.Type() == "integer":
		n, err := strconv.ParseInt(strings.TrimSuffix(s, ".0"), 10, 64)
		return json.Number(strconv.FormatInt(n, 10)), err == nil && (format != "int32" || n == int64(int32(n)))
	case format == "int64" || format == "uint64":
		_, err := strconv.ParseUint(strings.TrimPrefix(s, "-"), 10, 64)
		return s, err == nil
	case len(schema.Enum()) > 0:
		return enumValue(s, schema.Enum(), k.Lenient)
	case format == "google-duration":
		return canonicalDuration(s)
	case format == "google-datetime":
		_, err := time.Parse(time.RFC3339Nano, s)
		return s, err == nil
	case format == "byte" && !k.Lenient:
		_, err := DecodeBytes(s)
		return s, err == nil
	}
	return s, isString || k.Lenient
}

func enumValue(s string, values []string, lenient bool) (any, bool) {
	if s == "" {
		return nil, lenient
	}
	if i := slices.IndexFunc(values, func(value string) bool { return strings.EqualFold(value, s) }); i >= 0 {
		return values[i], true
	}
	return nil, false
}

// canonicalDuration spells a duration with 0, 3, 6 or 9 decimals.
func canonicalDuration(s string) (string, bool) {
	seconds, ok := strings.CutSuffix(s, "s")
	whole, fraction, _ := strings.Cut(seconds, ".")
	n, err := strconv.ParseInt(whole, 10, 64)
	if !ok || err != nil || len(fraction) > 9 || strings.Trim(fraction, "0123456789") != "" {
		return "", false
	}
	if fraction = strings.TrimRight(fraction, "0"); fraction == "" {
		return fmt.Sprintf("%ds", n), true
	}
	return whole + "." + fraction + strings.Repeat("0", (3-len(fraction)%3)%3) + "s", true
}

// DecodeBytes reads either base64 alphabet, padded or not.
func DecodeBytes(s string) ([]byte, error) {
	return base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/", "=", "").Replace(s))
}

// Without returns a deep copy of a body that lacks the fields for which drop holds.
func Without(o obj.Map, schema *discovery.Field, where string, drop func(path string, field *discovery.Field, value any) bool) obj.Map {
	result := make(obj.Map, len(o))
	for key, value := range o {
		field, path := schema.Child(key), pathTo(where, key)
		switch v := value.(type) {
		case obj.Map:
			value = Without(v, field, path, drop)
		case []any:
			items := slices.Clone(v)
			for i, item := range items {
				if nested, ok := item.(obj.Map); ok {
					items[i] = Without(nested, field.Items(), path, drop)
				}
			}
			value = items
		}
		if value != nil && (!schema.Has(key) || !drop(path, field, value)) {
			result[key] = value
		}
	}
	return result
}
