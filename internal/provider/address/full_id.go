package address

import (
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// A full id is a resource's full name. Where a part of the identity is not in that, as a Cloud Run v1 service's
// location is not, the part goes before it: locations/us-east1/namespaces/shop/services/web.

// isOffPath reports whether the slot was added to those of the resource's path.
func (s *Slot) isOffPath() bool { return s.Name == "" }

func (s *Slot) label() string {
	if s.Key == LocationKey {
		return locationsKind
	}
	return s.Key
}

// FullID returns the text that alone addresses a resource of the type.
func (a *Address) FullID(id Identity) string {
	full := id.String()
	if !slices.ContainsFunc(a.Slots, (*Slot).isOffPath) {
		return full
	}
	v := a.ValuesOf(id)
	for _, s := range slices.Backward(a.Slots) {
		if s.isOffPath() && v[s.Key] != "" && !strings.Contains(v[s.Key], "/") {
			full = s.label() + "/" + v[s.Key] + "/" + full
		}
	}
	return full
}

// ParseFullID is the reverse of FullID. It also returns the name of the resource's parent. The identity is not
// Known if the text is no full id of the type.
func (a *Address) ParseFullID(text string) (id Identity, parent string, err error) {
	offPath := Values{}
	for _, s := range tree.Filter(a.Slots, (*Slot).isOffPath) {
		if rest, given := strings.CutPrefix(text, s.label()+"/"); given {
			offPath[s.Key], text, _ = strings.Cut(rest, "/")
		}
	}
	template := a.Template
	if a.Wild {
		template = strings.Replace(template, "{"+IDKey+"}", "{+"+IDKey+"}", 1)
	}
	inPath := MatchTemplate(template, text)
	if inPath[IDKey] == "" {
		return Identity{}, "", nil
	}
	v := Values(tree.Union(inPath, offPath))
	for _, s := range a.Slots {
		if err := a.CheckValue(s, v[s.Key], ForExisting); err != nil {
			return Identity{}, "", err
		}
	}
	if above := a.ParentSlots(); len(above) > 0 {
		last := "{" + above[len(above)-1].Key + "}"
		parent = Fill(template[:strings.Index(template, last)+len(last)], func(key string) string { return v[key] })
	}
	return a.IdentityOf(v), parent, nil
}
