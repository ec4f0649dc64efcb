package wire

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/dm-gateway/gateway/internal/mapping"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/value"
)

// expand fills the method's path. Each value is checked, and escaped segment by segment.
func expand(m *binding.Method, parameters map[string]string) (string, error) {
	var firstErr error
	path := address.Fill(strings.TrimPrefix(m.Path, "/"), func(name string) string {
		name, reserved := strings.CutPrefix(name, "+")
		text, err := escape(m, name, parameters[name], reserved)
		firstErr = cmp.Or(firstErr, err)
		return text
	})
	return path, firstErr
}

func escape(m *binding.Method, name, text string, reserved bool) (string, error) {
	pattern, wild := m.Patterns()[name], m.Owner.Address.Wild
	plain := text
	if wild && !reserved { // each slash is escaped
		plain = address.WithoutFinalSlash(text)
	}
	switch {
	case text == "":
		return "", lacks(m, name, mapping.Path)
	case value.IsPlaceholder(text) || !address.IsPlainPath(plain) || !reserved && !wild && strings.Contains(text, "/"):
		return "", fault.Invalid("%q cannot be the %s of %s", text, name, m.Id)
	case pattern != nil && !pattern.MatchString(text):
		return "", fault.Invalid("%q cannot be the %s of %s, which must match %s", text, name, m.Id, m.Parameters[name].Pattern)
	case !reserved && m.Owner.API.IsGoogle():
		return strings.ReplaceAll(url.PathEscape(text), ":", "%3A"), nil
	case !reserved:
		return url.PathEscape(text), nil
	}
	// After a colon Google reads a custom verb. Only old projects' ids have one of their own.
	last := address.LastPart(text, "/")
	if strings.Contains(last, ":") && name != "projectId" && !strings.HasSuffix("/"+text, "/projects/"+last) {
		if !wild {
			return "", fault.Invalid("the name %q may not hold %q", last, ":")
		}
		return strings.ReplaceAll(EscapeSegments(text), ":", "%3A"), nil
	}
	return EscapeSegments(text), nil
}

// EscapeSegments escapes a path, but for its slashes.
func EscapeSegments(path string) string {
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		segments[i] = url.PathEscape(segment)
	}
	return strings.Join(segments, "/")
}

func lacks(m *binding.Method, parameter, location string) error {
	return fault.Invalid("%s needs its parameter %q: give a property of that name, or a %s mapping for it", m.Id, parameter, location)
}
