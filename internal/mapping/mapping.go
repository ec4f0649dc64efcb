// Package mapping compiles input mappings, written in jq or in Deployment Manager's dialect, and applies
// them to a request.
package mapping

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/dm-gateway/gateway/internal/document"
)

// The parts of a request that a mapping can set.
const (
	Path   = "PATH"
	Query  = "QUERY"
	Header = "HEADER"
	Body   = "BODY"
)

const (
	maxNameLength = 1024
	// maxPatternSize bounds a regular expression once compiled, where a{1000} is a thousand instructions.
	maxPatternSize = 2000
)

// Spec is a mapping as it is written.
type Spec struct {
	FieldName   string `json:"fieldName,omitempty"`
	Location    string `json:"location,omitempty"`
	MethodMatch string `json:"methodMatch,omitempty"`
	Value       string `json:"value,omitempty"`
}

// Mapping is a compiled Spec. It is safe for concurrent use.
type Mapping struct {
	spec     Spec
	methods  *regexp.Regexp // nil matches all
	bodyPath document.Path
	value    *Expression // nil if the mapping signs
}

// Compile checks a mapping and prepares it for use.
func Compile(spec Spec, trust Trust) (*Mapping, error) {
	m := &Mapping{spec: spec}
	if len(spec.FieldName) > maxNameLength || len(spec.MethodMatch) > maxNameLength {
		return nil, fmt.Errorf("a mapping's fieldName and methodMatch may have at most %d bytes each", maxNameLength)
	}
	if err := m.compileTarget(); err != nil {
		return nil, m.explain(err)
	}
	if pattern := strings.TrimSpace(spec.MethodMatch); pattern != "" {
		if _, err := patternSize(pattern); err != nil {
			return nil, m.explain(fmt.Errorf("methodMatch: %w", err))
		}
		m.methods = regexp.MustCompile(pattern)
	}
	if m.setsAuthorization() && isBearerToken(spec.Value) {
		return m, nil
	}
	var err error
	if m.value, err = CompileExpression(spec.Value, trust); err != nil {
		return nil, m.explain(err)
	}
	return m, nil
}

func (m *Mapping) compileTarget() (err error) {
	if m.spec.FieldName == "" {
		return errors.New("fieldName is missing")
	}
	switch m.spec.Location {
	case Path, Query:
	case Header:
		if !httpguts.ValidHeaderFieldName(m.spec.FieldName) {
			return errors.New("fieldName is not a valid header name")
		}
	case Body:
		if m.bodyPath, err = document.ParsePath(m.spec.FieldName); err == nil && hasWildcard(m.bodyPath) {
			return errors.New("fieldName must name one field, with no *")
		}
	default:
		return errors.New("location must be PATH, QUERY, HEADER or BODY")
	}
	return err
}

func hasWildcard(path document.Path) bool {
	return slices.ContainsFunc(path, func(step document.Step) bool { return step.Kind == document.Any })
}

func (m *Mapping) setsAuthorization() bool {
	return m.spec.Location == Header && strings.EqualFold(m.spec.FieldName, "Authorization")
}

func (m *Mapping) explain(err error) error {
	return fmt.Errorf("%s mapping of %q: %w", m.spec.Location, m.spec.FieldName, err)
}

// Spec returns the mapping as it was written.
func (m *Mapping) Spec() Spec { return m.spec }

// signs reports whether the mapping asks for Google's token in the Authorization header.
func (m *Mapping) signs() bool { return m.value == nil }

// ReadsSelf reports whether the mapping needs the live resource.
func (m *Mapping) ReadsSelf() bool { return m.value != nil && m.value.readsSelf }

// Matches reports whether the mapping applies to a method, given the last part of its id and its HTTP verb.
func (m *Mapping) Matches(methodName, httpMethod string) bool {
	if m.methods == nil || m.methods.MatchString(methodName) || m.matchesWhole(httpMethod) {
		return true
	}
	// Providers for OpenAPI also write verbs in lower case. The other verbs are method names already,
	// and must not widen: ^get$ is not meant for list.
	return httpMethod == http.MethodPost && m.matchesWhole("post") || httpMethod == http.MethodPut && m.matchesWhole("put")
}

func (m *Mapping) matchesWhole(verb string) bool {
	return verb != "" && m.methods.FindString(verb) == verb
}
