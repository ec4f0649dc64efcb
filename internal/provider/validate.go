package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/dm-gateway/gateway/internal/document"
)

// Validate checks properties against the type's schema. Before it calls a field unknown it fetches the
// description again, so that a new field works on its first day. Paths are relative to the properties.
func (t *Type) Validate(ctx context.Context, properties map[string]any) (problems document.Problems, warnings []string) {
	return t.judge(ctx, func(t *Type) *validation { return t.validate(properties) })
}

// ValidateConfig is Validate for a resource of a config. Where the API passes over unknown fields, so did
// Deployment Manager, and working configs have them. Only those that look like a misspelling are problems then.
func (t *Type) ValidateConfig(ctx context.Context, properties map[string]any) (problems document.Problems, warnings []string) {
	var last *validation
	found, warnings := t.judge(ctx, func(t *Type) *validation {
		last = t.validate(properties)
		return last
	})
	for _, problem := range found {
		if t.ignoresUnknown() && last.strays[problem.Path] {
			problem.Message = "is ignored: " + problem.Message
			warnings = append(warnings, problem.String())
		} else {
			problems = append(problems, problem)
		}
	}
	return problems, warnings
}

// ignoresUnknown yields to a provider's own validationOptions.
func (t *Type) ignoresUnknown() bool {
	return orZero(t.rules.IgnoreUnknown) && t.rules.validation == ValidationOptions{}
}

// maxUnknown bounds the search for nearest names in one resource.
const maxUnknown = 50

func (v *validation) addUnknown(path document.Path, known []string) {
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

// judge sorts what check finds into problems and warnings, by the provider's validationOptions.
func (t *Type) judge(ctx context.Context, check func(*Type) *validation) (problems document.Problems, warnings []string) {
	v := check(t.current())
	if len(v.unknown) > 0 {
		t.provider.refresh(ctx)
		v = check(t.current())
	}
	report := func(found document.Problems, policy string) {
		if policy == "FAIL" {
			problems = append(problems, found...)
		} else if strings.HasSuffix(policy, "_WITH_WARNINGS") {
			for _, problem := range found {
				warnings = append(warnings, problem.String())
			}
		}
	}
	policy := cmp.Or(t.rules.validation.SchemaValidation, "FAIL")
	report(v.unknown, cmp.Or(t.rules.validation.UndeclaredProperties, policy))
	report(v.mistyped, policy)
	report(v.doubtful, "IGNORE_WITH_WARNINGS")
	return problems, warnings
}

type validation struct {
	unknown, mistyped, doubtful document.Problems
	// strays holds the paths of the unknown fields that do not look like a misspelling.
	strays map[string]bool
	// concerns, if set, picks the unknown fields that count.
	concerns func(document.Path) bool
}

func (v *validation) ignore(t *Type, path document.Path) {
	v.doubtful = append(v.doubtful, problemAt(path, "is ignored: %s does not take it", t.Name()))
}

func problemAt(path document.Path, format string, args ...any) document.Problem {
	return document.Problem{Path: path.String(), Message: fmt.Sprintf(format, args...)}
}

func (t *Type) validate(properties map[string]any) *validation {
	v := &validation{}
	switch t.kind {
	case TypeProvider:
		v.mistyped = validateDefinition(properties)
		return v
	case Grant:
		t.validateGrant(v, properties)
		return v
	}
	for _, schema := range t.rules.virtual {
		for _, problem := range schema.Validate(union(properties, nil)) {
			problem.Position = document.Position{}
			v.mistyped = append(v.mistyped, problem)
		}
	}
	for _, path := range t.rules.IgnoredProperties {
		if valueAt(properties, pathOf(path)) != nil {
			v.ignore(t, pathOf(path))
		}
	}
	t.validateProperties(v, nil, t.withoutIgnored(properties))
	return v
}

func validateDefinition(properties map[string]any) document.Problems {
	def, err := ParseDefinition(properties)
	if err == nil && !holdsUnknown([]any{def.Options, def.CollectionOverrides}) {
		err = callersLayer(def).check()
	}
	if problems, ok := errors.AsType[document.Problems](err); ok || err == nil {
		return problems
	}
	return document.Problems{{Message: err.Error()}}
}

func (t *Type) grantProperties() []string {
	return append(slices.Sorted(maps.Keys(t.parameters)), "role", "member", "condition")
}

func (t *Type) validateGrant(v *validation, properties map[string]any) {
	known := t.grantProperties()
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if !slices.Contains(known, name) {
			v.addUnknown(document.Path{}.Field(name), known)
		}
	}
	for _, name := range []string{"role", "member"} {
		if text, _ := properties[name].(string); text == "" {
			v.mistyped = append(v.mistyped, problemAt(pathOf(name), "is required, as a string"))
		}
	}
}

func (t *Type) validateProperties(v *validation, at document.Path, properties map[string]any) {
	known := sync.OnceValue(func() []string { return slices.Concat(t.field.Names(), slices.Sorted(maps.Keys(t.parameters))) })
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		value, path := properties[name], at.Field(name)
		inner, isObject := value.(map[string]any)
		if m := t.primary(); m != nil && t.takesResource() && name == m.wrapper && len(at) == 0 && !t.isVirtual(name) {
			if isObject {
				t.validateProperties(v, path, inner)
				continue
			}
			if isUnknown(scalarText(value)) {
				continue
			}
		}
		if items, ok := value.([]any); ok && name == t.Each() {
			for i, item := range items {
				member, _ := item.(map[string]any)
				t.validateProperties(v, path.Item(i), member)
			}
			continue
		}
		switch t.roleOf(name) {
		case inTheBody:
			v.check(path, t.field.Child(name), value)
		case asParameter:
			if t.locates(name) && value != nil && scalarText(value) == "" && value != "" && !t.isVirtual(name) {
				v.mistyped = append(v.mistyped, problemAt(path, "must be a string, not %s", kindOf(value)))
			}
		case dropped:
			v.ignore(t, path)
		case undeclared:
			v.addUnknown(path, known())
		}
	}
}

// locates reports whether a property gives a part of the identity.
func (t *Type) locates(name string) bool {
	return name == "name" || name == "parent" ||
		slices.ContainsFunc(t.address.slots, func(s *slot) bool { return slices.Contains(s.sources, name) })
}

func (v *validation) check(path document.Path, field *Field, value any) {
	want := field.Type()
	if text, ok := value.(string); value == nil || want == "" || want == "any" || ok && isUnknown(text) {
		return
	}
	fits := false
	switch value := value.(type) {
	case map[string]any:
		if fits = want == "object"; fits {
			v.checkObject(path, field, value)
		}
	case []any:
		if fits = want == "array"; fits {
			for i, item := range value {
				if isNestedList(field.described(), item) {
					v.doubtful = append(v.doubtful, problemAt(path.Item(i), "is a list inside a list of strings, and is taken as its items"))
					v.check(path.Item(i), field, item)
				} else {
					v.check(path.Item(i), field.Items(), item)
				}
			}
		}
	default:
		_, fits = convertScalar(want, field.Format(), value)
		v.checkEnum(path, field.described().Enum(), value)
	}
	if !fits {
		v.mistyped = append(v.mistyped, problemAt(path, "must be %s, not %s", typeNames[want], kindOf(value)))
	}
}

// maxChoices is how many values of an enum a message lists.
const maxChoices = 30

// checkEnum only warns: APIs take new values, and other spellings, before their descriptions list them.
func (v *validation) checkEnum(path document.Path, listed []string, value any) {
	text, _ := value.(string)
	if text != "" && len(listed) > 0 && !slices.ContainsFunc(listed, func(l string) bool { return strings.EqualFold(l, text) }) {
		known := choices(listed)
		if len(known) > maxChoices {
			known = append(known[:maxChoices], fmt.Sprintf("and %d more", len(known)-maxChoices))
		}
		v.doubtful = append(v.doubtful, problemAt(path, "is not a value that the API's description lists (%s)%s",
			strings.Join(known, ", "), document.Suggest(text, listed)))
	}
}

func (v *validation) checkObject(path document.Path, field *Field, object map[string]any) {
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
