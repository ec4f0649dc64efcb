package provider

import (
	"slices"
	"strings"
)

// A full id is a resource's full name. Where a part of the identity is not in that, as a Cloud Run v1 service's
// location is not, the part goes before it: locations/us-east1/namespaces/shop/services/web.

// isOffPath reports whether the slot was added to those of the resource's path.
func (s *slot) isOffPath() bool { return s.name == "" }

func (s *slot) label() string {
	if s.key == locationKey {
		return locationsKind
	}
	return s.key
}

// FullID returns the text that alone addresses a resource of the type.
func (t *Type) FullID(id Identity) string {
	full := id.String()
	if !slices.ContainsFunc(t.address.slots, (*slot).isOffPath) {
		return full
	}
	v := t.valuesOf(id)
	for _, s := range slices.Backward(t.address.slots) {
		if s.isOffPath() && v[s.key] != "" && !strings.Contains(v[s.key], "/") {
			full = s.label() + "/" + v[s.key] + "/" + full
		}
	}
	return full
}

// ParseFullID is the reverse of FullID. It also returns the name of the resource's parent. The identity is not
// Known if the text is no full id of the type.
func (t *Type) ParseFullID(text string) (id Identity, parent string, err error) {
	offPath := values{}
	for _, s := range filter(t.address.slots, (*slot).isOffPath) {
		if rest, given := strings.CutPrefix(text, s.label()+"/"); given {
			offPath[s.key], text, _ = strings.Cut(rest, "/")
		}
	}
	template := t.address.template
	if t.address.wild {
		template = strings.Replace(template, "{"+idKey+"}", "{+"+idKey+"}", 1)
	}
	inPath := matchTemplate(template, text)
	if inPath[idKey] == "" {
		return Identity{}, "", nil
	}
	v := values(union(inPath, offPath))
	for _, s := range t.address.slots {
		if err := t.checkValue(s, v[s.key], ForExisting); err != nil {
			return Identity{}, "", err
		}
	}
	if above := t.parentSlots(); len(above) > 0 {
		last := "{" + above[len(above)-1].key + "}"
		parent = fill(template[:strings.Index(template, last)+len(last)], func(key string) string { return v[key] })
	}
	return t.identityOf(v), parent, nil
}
