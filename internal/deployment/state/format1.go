package state

import (
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/value"
)

// upgradeFormat1 gives types to the leaves of records from format 1, which told them by their text. A version of a
// secret counts only if a config of the deployment named it: any other came from an API, and is only text.
func upgradeFormat1(records []*Record) {
	named := map[value.SecretName]bool{}
	for _, r := range records {
		value.Overlay(r.Properties, r.Config(), func(resolved, written any) any {
			if len(secretsIn(written)) > 0 {
				for _, version := range secretsIn(resolved) {
					named[version] = true
				}
			}
			return resolved
		})
	}
	for _, r := range records {
		if r.Kind == KindAction && r.Applied["*"] != nil {
			r.CallUnknown = true
			r.Applied = nil
		}
		bodies := r.bodies()
		marks := value.Marks{
			Withheld: pathsIn(bodies, func(text string) bool { return strings.Contains(text, value.Redacted) }, "properties", "applied", "observed"),
			Digest:   pathsIn(bodies, func(text string) bool { return strings.HasPrefix(text, "hmac-sha256:") }, "observed"),
			// What was applied is only compared, so it may name any secret.
			Secret: pathsIn(bodies, func(text string) bool { return len(secretsIn(text)) > 0 }, "applied"),
		}
		marks.Secret = append(marks.Secret, pathsIn(bodies, func(text string) bool {
			versions := secretsIn(text)
			return len(versions) > 0 && !slices.ContainsFunc(versions, func(version value.SecretName) bool { return !named[version] })
		}, "properties", "response", "referenced")...)
		r.setBodies(value.Marked(bodies, marks))
	}
}

func secretsIn(leaf any) (names []value.SecretName) {
	text, _ := leaf.(string)
	for _, piece := range value.SplitSecrets(text) {
		if name, ok := piece.(value.SecretName); ok {
			names = append(names, name)
		}
	}
	return names
}

func pathsIn(bodies map[string]any, matches func(text string) bool, names ...string) (paths []document.Path) {
	for _, name := range names {
		paths = append(paths, value.Paths(map[string]any{name: bodies[name]}, func(leaf any) bool {
			text, isText := leaf.(string)
			return isText && matches(text)
		})...)
	}
	return paths
}
