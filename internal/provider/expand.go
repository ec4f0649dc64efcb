package provider

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/dm-gateway/gateway/internal/mapping"
)

// expand fills the method's path. Each value is checked, and escaped segment by segment.
func (m *Method) expand(parameters map[string]string) (string, error) {
	var firstErr error
	path := fill(strings.TrimPrefix(m.Path, "/"), func(name string) string {
		name, reserved := strings.CutPrefix(name, "+")
		text, err := m.escape(name, parameters[name], reserved)
		firstErr = cmp.Or(firstErr, err)
		return text
	})
	return path, firstErr
}

func (m *Method) escape(name, text string, reserved bool) (string, error) {
	pattern, wild := m.patterns()[name], m.owner.address.wild
	plain := text
	if wild && !reserved { // each slash is escaped
		plain = withoutFinalSlash(text)
	}
	switch {
	case text == "":
		return "", m.lacks(name, mapping.Path)
	case isUnknown(text) || !isPlainPath(plain) || !reserved && !wild && strings.Contains(text, "/"):
		return "", Invalid("%q cannot be the %s of %s", text, name, m.Id)
	case pattern != nil && !pattern.MatchString(text):
		return "", Invalid("%q cannot be the %s of %s, which must match %s", text, name, m.Id, m.Parameters[name].Pattern)
	case !reserved && m.owner.isGoogle():
		return strings.ReplaceAll(url.PathEscape(text), ":", "%3A"), nil
	case !reserved:
		return url.PathEscape(text), nil
	}
	// After a colon Google reads a custom verb. Only old projects' ids have one of their own.
	last := lastPart(text, "/")
	if strings.Contains(last, ":") && name != "projectId" && !strings.HasSuffix("/"+text, "/projects/"+last) {
		if !wild {
			return "", Invalid("the name %q may not hold %q", last, ":")
		}
		return strings.ReplaceAll(escapeSegments(text), ":", "%3A"), nil
	}
	return escapeSegments(text), nil
}

func escapeSegments(path string) string {
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		segments[i] = url.PathEscape(segment)
	}
	return strings.Join(segments, "/")
}
