// Package scope tells which project a URL acts in.
package scope

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/builtin"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/directory"
)

// Reach is what a URL touches. It is read from the URL alone, since a caller's description or mappings could
// say anything.
type Reach struct {
	// Name is the path below the API's version.
	Name string
	// Project is an id or a number; empty if the URL names none.
	Project string
	// OwnerURL, if set, is a resource whose OwnerField holds the project.
	OwnerURL, OwnerField string
}

// ReachOf reads a URL that is about to be called.
func ReachOf(rawURL string) Reach {
	u, err := url.Parse(rawURL)
	if err != nil {
		return Reach{}
	}
	segments := strings.Split(strings.Trim(u.EscapedPath(), "/"), "/")
	version := slices.IndexFunc(segments, address.VersionSegment().MatchString)
	below := segments[version+1:]
	reach := Reach{Name: strings.Join(below, "/")}
	if !directory.IsGoogleHost(u.Host) || version < 0 || len(below) == 0 {
		return reach
	}
	api := &definition.Definition{}
	if entries := discovery.ForHost(u.Host); len(entries) > 0 && u.Host != "www"+directory.Domain {
		api = builtin.File(entries[0].Name)
	}
	for _, pattern := range api.ProjectPatterns {
		name, _ := url.PathUnescape(reach.Name)
		if found := projectPattern(pattern).FindStringSubmatch(name); found != nil {
			reach.Project = strings.Join(found[1:], "")
			return reach
		}
	}
	owned := api.Owner != nil && below[0] == api.Owner.Segment
	switch {
	case len(below) == 1 && owned && len(u.Query()["project"]) == 1:
		reach.Project = u.Query().Get("project")
	case len(below) == 1:
	case owned:
		reach.OwnerURL = u.Scheme + "://" + u.Host + "/" + strings.Join(segments[:version+3], "/")
		reach.OwnerField = api.Owner.Field
	case below[0] == address.ProjectsKind || below[0] == api.ProjectSegment:
		reach.Project = projectIn(below[1])
	}
	return reach
}

// projectIn reads a project's segment, which may end in a custom verb. Old ids begin with a domain and a colon.
func projectIn(segment string) string {
	text, _ := url.PathUnescape(segment)
	parts := strings.Split(text, ":")
	switch {
	case parts[0] == "-" || parts[0] == "_":
		return ""
	case len(parts) > 1 && strings.Contains(parts[0], "."):
		return parts[0] + ":" + parts[1]
	}
	return parts[0]
}

var projectPatterns sync.Map // text to *regexp.Regexp

// projectPattern compiles a provider file's pattern once: every guarded call to its API needs it.
func projectPattern(pattern string) *regexp.Regexp {
	compiled, ok := projectPatterns.Load(pattern)
	if !ok {
		compiled, _ = projectPatterns.LoadOrStore(pattern, regexp.MustCompile(pattern))
	}
	return compiled.(*regexp.Regexp)
}
