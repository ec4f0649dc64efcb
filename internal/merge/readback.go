package merge

import (
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
)

// readBack says what it means if a field reads back as it was before a change.
type readBack int

const (
	meansIgnored readBack = iota
	// provesLittle is for a cleared value, which may be the default, and for a field that reads seem to hide.
	provesLittle
	meansNothing
)

// Lingering lists the changes that read back as before, where the server may have made them all the same:
// it has put a cleared value back as its default, or it never shows the field.
func Lingering(in Input, r Result, after map[string]any) []document.Path {
	return unchanged(in, r, after, provesLittle)
}

// unchanged lists the changes of one kind that a merge with the resource after the write finds again.
func unchanged(in Input, r Result, after map[string]any, kind readBack) (paths []document.Path) {
	identify := func(c Change) string { return string(canonical(nil, []any{c.Path.String(), c.From, c.To})) }
	made := map[string]bool{}
	for _, change := range r.Changes {
		if change.readBack == kind {
			made[identify(change)] = true
		}
	}
	if in.Live == nil || len(made) == 0 {
		return nil
	}
	in.Live = after
	for _, change := range Merge(in).Changes {
		if made[identify(change)] {
			paths = append(paths, change.Path)
		}
	}
	return paths
}

func (m *merger) readBackOf(n node) readBack {
	switch {
	case n.restated():
		return meansNothing
	case n.desired != nil && (n.hidden() || m.meansTheSame(n)):
		return meansNothing
	case n.desired != nil && n.seemsHidden():
		return provesLittle
	case n.desired != nil:
		return meansIgnored
	case n.live == nil:
		return meansNothing
	case n.element && n.amongOthers:
		return meansIgnored
	case isZero(n.applied) || !m.satisfies(n.field, n.applied, n.live):
		return meansNothing
	case n.hasNoDefault():
		return meansIgnored
	}
	return provesLittle
}

var secretName = document.LazyPattern(`(?i)(password|secret|token|privateKey|accessKey)$`)

// seemsHidden reports whether reads leave out a field that no description calls input-only: they did so after
// the last write, or it is named as a secret.
func (n node) seemsHidden() bool {
	neverShown := n.observed == nil && !isZero(n.applied)
	return n.live == nil && (neverShown || secretName().MatchString(n.name))
}

// hasNoDefault marks what only users fill in. Servers do add keys under a domain's name, and limits, to maps.
func (f field) hasNoDefault() bool {
	return f.inMap && f.parent == "labels" && !strings.Contains(f.name, "/") || !f.inMap && f.name == "description"
}

// meansTheSame reports whether the live value may be the server's way to write the desired one. It is more lenient
// than the comparison that decides on a write, since here a mistake would fail an update that has worked.
func (m *merger) meansTheSame(n node) bool {
	lenient := m.comparer
	lenient.loose = true
	return equal(n.desired, m.view(n.desired, n.live)) || lenient.satisfies(n.field, n.desired, n.live)
}

// isUnset reports whether text is a zero that a server leaves out, such as an enum's first value.
func isUnset(text string) bool {
	return text == "0s" || text == "0" || strings.HasSuffix(text, "UNSPECIFIED")
}

// respelt reports whether live is the declared text in other letters, trimmed, or completed, as a version is by its
// patch level, a host by its final dot and an address by its prefix length.
func respelt(f field, declared, live string) bool {
	declared, live = strings.TrimSpace(declared), strings.TrimSpace(live)
	if f.isFreeText() && !slices.Contains([]string{"/32", "/128"}, strings.TrimPrefix(live, declared)) {
		return declared == live
	}
	rest, completed := strings.CutPrefix(strings.ToLower(live), strings.ToLower(declared))
	isVersion := strings.HasSuffix(strings.ToLower(f.name), "version")
	return strings.HasSuffix(declared, "UNSPECIFIED") ||
		isVersion && (declared == "latest" || completed && strings.IndexAny(rest, ".-_") == 0) ||
		completed && slices.Contains([]string{"", ".", "/", "/32", "/128"}, rest)
}
