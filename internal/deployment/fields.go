package deployment

import (
	"context"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/merge"
	"github.com/dm-gateway/gateway/internal/provider"
)

// fields words merge's changes for people, with no password or secret in them.
func (s *session) fields(c *change, changes []merge.Change) []Field {
	bodies := []map[string]any{c.desired, c.input.Applied, c.input.Live}
	fields := make([]Field, len(changes))
	unedited := len(changes) > 0 && c.record != nil && sameBody(c.record.Written, c.node.Properties)
	for i, changed := range changes {
		fields[i] = Field{
			Path:    changed.Path.String(),
			From:    maskAt(conceal(s.vault, changed.From), changed.Path, c.schema(), bodies...),
			To:      maskAt(changed.To, changed.Path, c.schema(), bodies...),
			Reason:  c.reason(changed, unedited),
			Unknown: c.unknown && mentions(changed.To, referencePrefix),
		}
	}
	return fields
}

// reason tells an edit of the config from a new value of a reference or secret.
func (c *change) reason(changed merge.Change, unedited bool) Reason {
	if changed.Reason == merge.Drift {
		return ByDrift
	}
	if c.record == nil || c.record.Written == nil {
		return ByTemplate
	}
	if unedited {
		return ByDependency
	}
	for path := changed.Path; len(path) > 0; path = path[:len(path)-1] {
		if written, ok := valueAt(c.node.Properties, path); ok {
			before, _ := valueAt(c.record.Written, path)
			if sameJSON(written, before) && mentions(written, "$(") {
				return ByDependency
			}
			break
		}
	}
	return ByTemplate
}

func changedPaths(changes []merge.Change) []document.Path {
	paths := make([]document.Path, len(changes))
	for i, changed := range changes {
		paths[i] = changed.Path
	}
	return paths
}

// projectNumber is that of the deployment's project, or "" if it cannot be read.
func (s *session) projectNumber(ctx context.Context) string {
	number, _ := s.numbers.get(s.target.Project, func() (string, error) {
		return s.crud.ProjectNumber(ctx, s.target.Project)
	})
	return number
}

// canonical names the deployment's own project by its id, even where the config gave its number.
func (s *session) canonical(ctx context.Context, id provider.Identity) provider.Identity {
	if provider.IsNumber(id.Project) && id.Project == s.projectNumber(ctx) {
		return id.InProject(s.target.Project)
	}
	return id
}

// sameButForProject reports whether two links differ only in naming the deployment's project by
// its id and by its number.
func (s *session) sameButForProject(ctx context.Context, a, b string) bool {
	byID := func(link string) string {
		parts := strings.Split(link, "/")
		for i, part := range parts {
			if provider.IsNumber(part) && (len(parts) == 1 || i > 0 && parts[i-1] == "projects") && part == s.projectNumber(ctx) {
				parts[i] = s.target.Project
			}
		}
		return strings.Join(parts, "/")
	}
	if !strings.Contains(a, s.target.Project) && !strings.Contains(b, s.target.Project) {
		return false
	}
	a, b = byID(a), byID(b)
	return a == b || strings.HasSuffix(a, "/"+b) && strings.Contains(b, "/") || strings.HasSuffix(b, "/"+a) && strings.Contains(a, "/")
}
