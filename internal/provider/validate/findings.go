package validate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/schema"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/value"
)

type findings struct {
	unknown, mistyped, doubtful document.Problems
	// strays holds the paths of the unknown fields that do not look like a misspelling.
	strays map[string]bool
	// concerns, if set, picks the unknown fields that count.
	concerns func(document.Path) bool
}

func problemAt(path document.Path, format string, args ...any) document.Problem {
	return document.Problem{Path: path.String(), Message: fmt.Sprintf(format, args...)}
}

// maxUnknown bounds the search for nearest names in one resource.
const maxUnknown = 50

func (v *findings) addUnknown(path document.Path, known []string) {
	if len(v.unknown) > maxUnknown || v.concerns != nil && !v.concerns(path) {
		return
	}
	if len(v.unknown) == maxUnknown {
		v.unknown = append(v.unknown, problemAt(nil, "has more than %d unknown fields", maxUnknown))
		return
	}
	name := path[len(path)-1].Key
	v.unknown = append(v.unknown, problemAt(path, "unknown field%s", document.Suggest(name, known)))
	if v.strays == nil {
		v.strays = map[string]bool{}
	}
	v.strays[path.String()] = !document.IsTypo(name, known)
}

// ignore warns of a property that is dropped. Its author may have meant the first of the places.
func (v *findings) ignore(typeName string, path document.Path, places ...string) {
	problem := problemAt(path, "is ignored: %s does not take it", typeName)
	if len(places) > 0 {
		problem.Message += " there; did you mean " + places[0] + "?"
	}
	v.doubtful = append(v.doubtful, problem)
}

func (v *findings) check(path document.Path, field *schema.Field, given any) {
	want := field.Type()
	if text, ok := given.(string); given == nil || want == "" || want == "any" || ok && value.IsPlaceholder(text) {
		return
	}
	fits := false
	switch given := given.(type) {
	case map[string]any:
		if fits = want == "object"; fits {
			v.checkObject(path, field, given)
		}
	case []any:
		if fits = want == "array"; fits {
			for i, item := range given {
				if schema.IsNestedList(field.Described(), item) {
					v.doubtful = append(v.doubtful, problemAt(path.Item(i), "is a list inside a list of strings, and is taken as its items"))
					v.check(path.Item(i), field, item)
				} else {
					v.check(path.Item(i), field.Items(), item)
				}
			}
		}
	default:
		_, fits = schema.ConvertScalar(want, field.Format(), given)
		v.checkEnum(path, field.Described().Enum(), given)
		if field.Format() == "google-duration" && notInSeconds().MatchString(tree.ScalarText(given)) {
			v.mistyped = append(v.mistyped, problemAt(path, "must be a number of seconds with an s after it, such as 300s"))
		}
	}
	if !fits {
		v.mistyped = append(v.mistyped, problemAt(path, "must be %s, not %s", typeNames[want], kindOf(given)))
	}
}

// notInSeconds matches a duration with no unit, or with another than s.
var notInSeconds = document.LazyPattern(`^[0-9.]+( *[^0-9.s].*|s.+)?$`)

// maxChoices is how many values of an enum a message lists.
const maxChoices = 30

// checkEnum only warns: APIs take new values, and other spellings, before their descriptions list them.
func (v *findings) checkEnum(path document.Path, listed []string, value any) {
	text, _ := value.(string)
	if text != "" && len(listed) > 0 && !slices.ContainsFunc(listed, func(l string) bool { return strings.EqualFold(l, text) }) {
		known := schema.Choices(listed)
		if len(known) > maxChoices {
			known = append(known[:maxChoices], fmt.Sprintf("and %d more", len(known)-maxChoices))
		}
		v.doubtful = append(v.doubtful, problemAt(path, "is not a value that the API's description lists (%s)%s",
			strings.Join(known, ", "), document.Suggest(text, listed)))
	}
}

func (v *findings) checkObject(path document.Path, field *schema.Field, object map[string]any) {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if child := field.Child(key); child != nil || field.Open() {
			v.check(path.Field(key), child, object[key])
		} else {
			v.addUnknown(path.Field(key), field.Names())
		}
	}
}

var typeNames = map[string]string{
	"object": "an object", "array": "a list", "string": "a string",
	"integer": "a whole number", "number": "a number", "boolean": "true or false",
}

// kindOf names a value's type. It never quotes the value, which may be a secret.
func kindOf(value any) string {
	switch value.(type) {
	case map[string]any:
		return "an object"
	case []any:
		return "a list"
	case string:
		return "this string"
	case bool:
		return "a boolean"
	}
	return "this number"
}
