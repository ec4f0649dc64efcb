package address

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
)

var (
	// Placeholder matches {name} and {+name}. Its groups are the plus and the name.
	Placeholder = document.LazyPattern(`\{(\+?)([^{}]+)\}`)
	// VersionSegment matches the segment of a path that names an API's version.
	VersionSegment = document.LazyPattern(`^(v\d[\w.]*|alpha|beta|preview|\d{4}-\d\d-\d\d)$`)
	anyParent      = document.LazyPattern(`^v\d\w*Id$`)
)

// A Variable is a placeholder of a flat path. Its kind is the literal segment before it, if there is one.
type Variable struct{ Name, Kind string }

// FlatPath is a method's path with one placeholder for each segment.
func FlatPath(m *discovery.Method) string {
	return strings.TrimPrefix(strings.ReplaceAll(cmp.Or(m.FlatPath, m.Path), "{+", "{"), "/")
}

// VariablesOf lists the placeholders of a flat path, in order.
func VariablesOf(flat string) []Variable {
	var variables []Variable
	kind := ""
	for segment := range strings.SplitSeq(flat, "/") {
		if !strings.Contains(segment, "{") {
			if kind = segment; VersionSegment().MatchString(segment) {
				kind = ""
			}
			continue
		}
		for _, match := range Placeholder().FindAllStringSubmatch(segment, -1) {
			variables = append(variables, Variable{Name: match[2], Kind: kind})
			kind = ""
		}
	}
	return variables
}

// MatchTemplate returns the text that each placeholder of template stands for in text, or nil.
func MatchTemplate(template, text string) map[string]string {
	m := matcherFor(template)
	if m.pattern == nil {
		return nil
	}
	groups := m.pattern.FindStringSubmatch(text)
	if groups == nil {
		return nil
	}
	matched := make(map[string]string, len(m.names))
	for i, name := range m.names {
		matched[name] = groups[i+1]
	}
	return matched
}

// A matcher is a compiled template. Its pattern is nil if that cannot be compiled.
type matcher struct {
	pattern *regexp.Regexp
	names   []string
}

// Callers' providers bring templates of their own, so only so many are kept.
const maxMatchers = 512

var matchers = struct {
	sync.Mutex
	byTemplate map[string]matcher
}{byTemplate: map[string]matcher{}}

func matcherFor(template string) matcher {
	matchers.Lock()
	m, known := matchers.byTemplate[template]
	matchers.Unlock()
	if known {
		return m
	}
	m = compileTemplate(template)
	matchers.Lock()
	defer matchers.Unlock()
	if len(matchers.byTemplate) == maxMatchers {
		clear(matchers.byTemplate)
	}
	matchers.byTemplate[template] = m
	return m
}

func compileTemplate(template string) matcher {
	var names []string
	pattern, end := "^", 0
	for _, at := range Placeholder().FindAllStringSubmatchIndex(template, -1) {
		group := "([^/]+)"
		if at[3] > at[2] {
			group = "(.+)"
		}
		pattern += regexp.QuoteMeta(template[end:at[0]]) + group
		names, end = append(names, template[at[4]:at[5]]), at[1]
	}
	compiled, _ := regexp.Compile(pattern + regexp.QuoteMeta(template[end:]) + "$")
	return matcher{compiled, names}
}

// Fill replaces each placeholder of a flat template.
func Fill(template string, value func(name string) string) string {
	text := make([]byte, 0, 128)
	for {
		before, rest, opened := strings.Cut(template, "{")
		name, after, closed := strings.Cut(rest, "}")
		if !opened || !closed {
			return string(append(text, template...))
		}
		text = append(append(text, before...), value(name)...)
		template = after
	}
}
