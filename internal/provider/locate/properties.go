package locate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/value"
)

func (l Locator) readProperties(s address.Subject, v address.Values) error {
	properties := l.bound.Unwrapped(s.Properties)
	if name := tree.ScalarText(properties["name"]); l.bound.NameIsID() && name != "" && !strings.Contains(name, "/") && !l.isNameALabel(name) {
		v[address.IDKey] = name
	}
	for _, slot := range l.bound.Address.Slots {
		for _, source := range slot.Sources {
			if text := tree.TextAt(properties, source); text != "" {
				l.assign(v, slot, text)
				break
			}
		}
	}
	for _, parent := range []string{tree.ScalarText(properties["parent"]), s.Parent} {
		if err := l.readParent(v, parent); err != nil {
			return err
		}
	}
	return l.readFullNames(properties, v)
}

// isNameALabel reports whether a short `name` is to be ignored, because the server chooses the id.
func (l Locator) isNameALabel(name string) bool {
	return l.bound.Naming.Server && l.bound.TakesResource() && !value.IsPlaceholder(name)
}

// assign sets one slot from a short value, or several from a name or link that ends with it.
func (l Locator) assign(v address.Values, s *address.Slot, text string) {
	if strings.Contains(text, "/") {
		if read := l.bound.Address.Read(text); read[s.Key] != "" {
			maps.Copy(v, read)
			return
		}
	}
	v[s.Key] = text
	if value.IsPlaceholder(text) { // it may turn out to be a whole name
		for _, above := range l.bound.Address.Slots[:slices.Index(l.bound.Address.Slots, s)] {
			v[above.Key] = cmp.Or(v[above.Key], text)
		}
	}
}

func (l Locator) readParent(v address.Values, parent string) error {
	slots := l.bound.Address.ParentSlots()
	if parent == "" || len(slots) == 0 {
		return nil // with no slots above the id, the parent is an ordinary parameter or field
	}
	read := l.bound.Address.Read(strings.TrimSuffix(parent, "/"))
	nearest := slots[len(slots)-1]
	switch {
	case strings.Contains(parent, "/") && len(read) > 0 && (read[address.IDKey] == "" || l.bound.Action != nil):
		maps.Copy(v, read)
	case value.IsPlaceholder(parent):
		for _, s := range slots {
			v[s.Key] = parent
		}
	case !strings.Contains(parent, "/") && nearest.IsPart():
		v[nearest.Key] = parent
	case !l.bound.BodySchema().Has("parent"):
		return fault.Invalid("the parent %q does not fit %s, whose resources are named %s", parent, l.bound.TypeName, l.bound.Address.Template)
	}
	return nil
}

// readFullNames reads the properties that hold a whole name: `name`, and those named after a path parameter.
func (l Locator) readFullNames(properties map[string]any, v address.Values) error {
	var names []string
	if m := cmp.Or(l.bound.Action, l.bound.Verbs[binding.Get]); m != nil && l.bound.Kind != binding.Grant {
		names = tree.Filter(slices.Sorted(maps.Keys(m.Paths)), func(name string) bool {
			return strings.Contains(m.Paths[name], "/") && name != "parent" && !l.bound.BodySchema().Has(name)
		})
	}
	if l.bound.NameIsID() && l.bound.Naming.Field != "name" || l.bound.Naming.FullName {
		names = append(names, "name")
	}
	for _, name := range names {
		text := tree.ScalarText(properties[name])
		if l.bound.Action != nil && value.IsPlaceholder(text) {
			for _, s := range l.bound.Address.ParentSlots() { // the reference may turn out to be a whole name
				v[s.Key] = cmp.Or(v[s.Key], text)
			}
		}
		if !strings.Contains(text, "/") {
			continue
		}
		read := l.bound.Address.Read(text)
		switch {
		case len(read) > 0:
			maps.Copy(v, read)
		case value.IsPlaceholder(text) || l.bound.Address.Wild:
			v[address.IDKey] = text
		default:
			return fault.Invalid("the %s %q does not fit %s, whose resources are named %s", name, text, l.bound.TypeName, l.bound.Address.Template)
		}
	}
	return nil
}
