// Package validate checks properties, and edits of a live resource, against a type's schema.
package validate

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/declare"
	"github.com/dm-gateway/gateway/internal/provider/rules"
	"github.com/dm-gateway/gateway/internal/provider/schema"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/value"
)

// A Checker checks by one copy of a type's description.
type Checker struct {
	bound      *binding.Binding
	field      *schema.Field
	properties *declare.Properties
	refreshed  func(context.Context) *Checker
}

// New returns the checker of a type. Refreshed fetches the description again, and returns the checker for that.
func New(bound *binding.Binding, field *schema.Field, properties *declare.Properties, refreshed func(context.Context) *Checker) *Checker {
	return &Checker{bound: bound, field: field, properties: properties, refreshed: refreshed}
}

// Validate checks properties against the type's schema. Before it calls a field unknown it fetches the
// description again, so that a new field works on its first day. Paths are relative to the properties.
func (c *Checker) Validate(ctx context.Context, properties map[string]any) (problems, warnings document.Problems) {
	return c.judge(ctx, func(c *Checker) *findings { return c.validate(properties) })
}

// ValidateConfig is Validate for a resource of a config. Where the API passes over unknown fields, so did
// Deployment Manager, and working configs have them. Only those that look like a misspelling are problems then.
func (c *Checker) ValidateConfig(ctx context.Context, properties map[string]any) (problems, warnings document.Problems) {
	var last *findings
	found, warnings := c.judge(ctx, func(c *Checker) *findings {
		last = c.validate(properties)
		return last
	})
	for _, problem := range found {
		if c.properties.IgnoresUnknown() && last.strays[problem.Path] {
			problem.Message = "is ignored: " + problem.Message
			warnings = append(warnings, problem)
		} else {
			problems = append(problems, problem)
		}
	}
	return problems, warnings
}

// ValidateChange checks the changed paths of an edited resource. What else the server sent is not the
// editor's mistake.
func (c *Checker) ValidateChange(ctx context.Context, body map[string]any, paths []document.Path) document.Problems {
	changed := func(path document.Path) bool {
		return slices.ContainsFunc(paths, func(p document.Path) bool { return tree.Overlaps(p, path) })
	}
	var problems document.Problems
	for _, name := range c.bound.Naming.Paths() {
		if changed(tree.PathOf(name)) {
			problems = append(problems, problemAt(tree.PathOf(name), "names the resource, and cannot be changed"))
		}
	}
	found, _ := c.judge(ctx, func(c *Checker) *findings {
		v := &findings{concerns: changed}
		v.check(nil, c.field, body)
		kept := 0 // a limit keeps the search through the paths from being quadratic
		v.mistyped = tree.Filter(v.mistyped, func(p document.Problem) bool {
			if kept == maxUnknown || !changed(tree.PathOf(p.Path)) {
				return false
			}
			kept++
			return true
		})
		v.doubtful = nil
		return v
	})
	return append(problems, found...)
}

// judge sorts what check finds into problems and warnings, by the provider's validationOptions.
func (c *Checker) judge(ctx context.Context, check func(*Checker) *findings) (problems, warnings document.Problems) {
	v := check(c)
	if len(v.unknown) > 0 {
		v = check(c.refreshed(ctx))
	}
	report := func(found document.Problems, policy string) {
		if policy == "FAIL" {
			problems = append(problems, found...)
		} else if strings.HasSuffix(policy, "_WITH_WARNINGS") {
			warnings = append(warnings, found...)
		}
	}
	policy := cmp.Or(c.bound.Rules.Validation.SchemaValidation, "FAIL")
	report(v.unknown, cmp.Or(c.bound.Rules.Validation.UndeclaredProperties, policy))
	report(v.mistyped, policy)
	report(v.doubtful, "IGNORE_WITH_WARNINGS")
	return problems, warnings
}

func (c *Checker) validate(properties map[string]any) *findings {
	v := &findings{}
	switch c.bound.Kind {
	case binding.TypeProvider:
		v.mistyped = rules.CheckDefinition(properties)
		return v
	case binding.Grant:
		c.validateGrant(v, properties)
		return v
	}
	for _, schema := range c.bound.Rules.Virtual {
		for _, problem := range schema.Validate(tree.Union(properties, nil)) {
			problem.Position = document.Position{}
			v.mistyped = append(v.mistyped, problem)
		}
	}
	for _, path := range c.bound.Rules.IgnoredProperties {
		if tree.ValueAt(properties, tree.PathOf(path)) != nil {
			v.ignore(c.bound.TypeName, tree.PathOf(path), placesFor(c.field, tree.PathOf(path))...)
		}
	}
	c.validateProperties(v, nil, c.properties.WithoutIgnored(properties))
	return v
}

func (c *Checker) validateGrant(v *findings, properties map[string]any) {
	known := c.properties.GrantProperties()
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if !slices.Contains(known, name) {
			v.addUnknown(document.Path{}.Field(name), known)
		}
	}
	for _, name := range []string{"role", "member"} {
		if text, _ := properties[name].(string); text == "" {
			v.mistyped = append(v.mistyped, problemAt(tree.PathOf(name), "is required, as a string"))
		}
	}
}

func (c *Checker) validateProperties(v *findings, at document.Path, properties map[string]any) {
	known := sync.OnceValue(func() []string { return slices.Concat(c.field.Names(), slices.Sorted(maps.Keys(c.bound.Parameters))) })
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		given, path := properties[name], at.Field(name)
		inner, isObject := given.(map[string]any)
		if m := c.bound.Primary(); m != nil && c.bound.TakesResource() && name == m.Wrapper && len(at) == 0 && !c.bound.IsVirtual(name) {
			if isObject {
				c.validateProperties(v, path, inner)
				continue
			}
			if value.IsPlaceholder(tree.ScalarText(given)) {
				continue
			}
		}
		if items, ok := given.([]any); ok && name == c.bound.Traits.Each() {
			for i, item := range items {
				member, _ := item.(map[string]any)
				c.validateProperties(v, path.Item(i), member)
			}
			continue
		}
		switch c.properties.RoleOf(name) {
		case declare.InTheBody:
			v.check(path, c.field.Child(name), given)
		case declare.AsParameter:
			if c.bound.Address.Locates(name) && given != nil && tree.ScalarText(given) == "" && given != "" && !c.bound.IsVirtual(name) {
				v.mistyped = append(v.mistyped, problemAt(path, "must be a string, not %s", kindOf(given)))
			}
		case declare.Dropped:
			v.ignore(c.bound.TypeName, path)
		case declare.Undeclared:
			v.addUnknown(path, known())
		}
	}
}
