package provider

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/mapping"
)

// Step is one entry of `updates`: what a change to some fields takes, beyond the type's general update.
type Step struct {
	// Fields are paths. One that ends in ".*", or is "*", stands for each field of that block.
	Fields []string `json:"fields"`
	// When is an expression. The step applies only while it is true.
	When string `json:"when,omitempty"`

	// Refuse and Replace say why the change cannot be made at all, or not in place. Warn is shown after it.
	Refuse  string `json:"refuse,omitempty"`
	Replace string `json:"replace,omitempty"`
	Warn    string `json:"warn,omitempty"`
	// Send is an expression for the value to write in place of the new one.
	Send string `json:"send,omitempty"`

	// Method is METHOD or METHOD:PLACE. Without it, Alone and Together split the general update.
	Method string `json:"method,omitempty"`
	// Alone gives each field a call of its own. Together names all of them in one, whichever has changed.
	Alone    bool `json:"alone,omitempty"`
	Together bool `json:"together,omitempty"`
	// Calls is an expression for a list of calls, each with a method, parameters and a body.
	Calls string `json:"calls,omitempty"`
	// AfterCreate says that the create does not take the fields, so an update follows it.
	AfterCreate bool `json:"afterCreate,omitempty"`
}

// routes reports whether the step takes its fields out of the general update.
func (s *Step) routes() bool { return s.Method != "" || s.Calls != "" || s.Alone || s.Together }

// A stepRule is a compiled Step.
type stepRule struct {
	Step
	when, send, calls *mapping.Expression
	// except are the fields that later steps have taken back.
	except []string
}

func (c *ruleCompiler) addStep(where string, step Step) {
	c.checkStep(where, step)
	for _, field := range step.Fields {
		if taken, ok := strings.CutPrefix(field, takeBack); ok {
			c.notInferred = append(c.notInferred, taken)
			for _, earlier := range c.steps {
				earlier.except = append(earlier.except, taken)
			}
		}
	}
	step.Fields = inForce(step.Fields)
	c.steps = append(c.steps, &stepRule{
		Step:  step,
		when:  c.expression(where+".when", step.When),
		send:  c.expression(where+".send", step.Send),
		calls: c.expression(where+".calls", step.Calls),
	})
}

func (c *ruleCompiler) checkStep(where string, step Step) {
	c.checkPaths(where+".fields", step.Fields...)
	says := step.routes() || step.AfterCreate || cmp.Or(step.Refuse, step.Replace, step.Warn, step.Send) != ""
	switch {
	case len(step.Fields) == 0 || slices.Contains(step.Fields, "") || slices.Contains(step.Fields, takeBack):
		c.report(where+".fields", "is required, as a list of paths")
	case !says && len(inForce(step.Fields)) > 0:
		c.report(where, "needs one of method, calls, alone, together, afterCreate, send, refuse, replace or warn")
	case step.Calls != "" && (step.Method != "" || step.Alone):
		c.report(where+".calls", "cannot go with method or alone")
	case step.Alone && step.Together:
		c.report(where+".alone", "cannot go with together")
	}
}

// A stepField is one field of a step, with wildcards at its end spelt out.
type stepField struct {
	*stepRule
	field document.Path
	// wildcard is set if the step names only the block around the field.
	wildcard bool
	// order is its place among the calls of one update, from 1. The methods that are inferred have none, and go first.
	order int
}

// spellOutSteps lists the fields of every step, in the order of the files.
func (t *Type) spellOutSteps() (fields []stepField) {
	if t.kind != Resource {
		return nil
	}
	for _, rule := range t.rules.steps {
		for _, pattern := range rule.Fields {
			if slices.Contains(rule.except, pattern) {
				continue
			}
			block, wildcard := strings.CutSuffix("."+pattern, ".*")
			if !wildcard {
				fields = append(fields, stepField{stepRule: rule, field: pathOf(pattern), order: len(fields) + 1})
				continue
			}
			parent := pathOf(strings.TrimPrefix(block, "."))
			for _, name := range schemaAt(t.resource, parent).Names() {
				if field := parent.Field(name); !slices.Contains(rule.except, field.String()) {
					fields = append(fields, stepField{stepRule: rule, field: field, wildcard: true, order: len(fields) + 1})
				}
			}
		}
	}
	return fields
}

// firstChanged returns the first path that leads to the step's field, or into it.
func (f stepField) firstChanged(paths []document.Path) (document.Path, bool) {
	for _, path := range paths {
		if len(path) > 0 && matchesSoFar(f.field, path) {
			return path, true
		}
	}
	return nil, false
}

// matchesSoFar reports whether a pattern and a path agree for as long as both go on.
func matchesSoFar(pattern, path document.Path) bool {
	for i := range min(len(pattern), len(path)) {
		if pattern[i] != path[i] && pattern[i].Kind != document.Any {
			return false
		}
	}
	return true
}

// An update is a change on its way to a resource.
type update struct {
	Change
	typ     *Type
	subject Subject
}

// evaluate runs one of a step's expressions. A field inside a list or map is seen with all its neighbours.
func (u update) evaluate(ctx context.Context, f stepField, expression *mapping.Expression) (any, error) {
	t := u.typ
	field := keysOnly(f.field)
	live, next, applied := asJSON(u.Live), asJSON(u.Body), asJSON(u.subject.Applied)
	in := t.input(u.subject, t.valuesOf(u.subject.Identity), live)
	resource := in["resource"].(map[string]any)
	resource["next"] = next
	if u.subject.Applied != nil {
		resource["applied"] = applied
	}
	in["old"] = valueAt(live, field)
	in["new"] = valueAt(next, field)
	if t.field.anyAlong(field, (*Field).InputOnly) {
		in["old"] = valueAt(applied, field)
	}
	value, err := evaluate(ctx, expression, in)
	if err != nil {
		return nil, Invalid("the update of %s in %s: %v", f.field, t.Name(), err)
	}
	return value, nil
}

// applies reports whether a step's condition, if it has one, is true.
func (u update) applies(ctx context.Context, f stepField) (bool, error) {
	if f.when == nil {
		return true, nil
	}
	holds, err := u.evaluate(ctx, f, f.when)
	return holds == true, err
}

// eachApplying visits the steps of one sort that apply to the change, with the first path that each concerns.
func (u update) eachApplying(ctx context.Context, sort func(stepField) bool, visit func(stepField, document.Path) error) error {
	for _, f := range filter(u.typ.steps(), sort) {
		path, changed := f.firstChanged(u.Paths)
		if !changed {
			continue
		}
		applies, err := u.applies(ctx, f)
		if applies {
			err = visit(f, path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// asJSON copies a body for jq. A value that stands for one not known yet, or for a secret, becomes its text.
func asJSON(body map[string]any) map[string]any {
	var convert func(any) any
	convert = func(value any) any {
		switch value := value.(type) {
		case map[string]any:
			object := make(map[string]any, len(value))
			for key, child := range value {
				object[key] = convert(child)
			}
			return object
		case []any:
			list := make([]any, len(value))
			for i, item := range value {
				list[i] = convert(item)
			}
			return list
		case nil, string, bool, number:
			return value
		}
		return fmt.Sprint(value)
	}
	return convert(body).(map[string]any)
}

// CheckChange refuses a change that the resource cannot take as it now is. One that a new resource could
// take is a *ReplacementError.
func (t *Type) CheckChange(ctx context.Context, s Subject, change Change) error {
	u := update{Change: change, typ: t.current(), subject: s}
	err := u.eachApplying(ctx, func(f stepField) bool { return f.Replace != "" }, func(f stepField, path document.Path) error {
		return &ReplacementError{Path: path, Reason: f.Replace, resource: s.Identity}
	})
	if err != nil {
		return err
	}
	return u.eachApplying(ctx, func(f stepField) bool { return f.Refuse != "" }, func(f stepField, path document.Path) error {
		return Invalid("%s of %s cannot be changed now: %s", path, s.Identity, f.Refuse)
	})
}

// WarningsAfterUpdate returns what provider files say of a resource that an update took from one body to another.
func (t *Type) WarningsAfterUpdate(ctx context.Context, before, after map[string]any) (warnings []string) {
	u := update{Change: Change{Live: before, Body: after}, typ: t.current()}
	warns := func(f stepField) bool { return f.Warn != "" }
	for _, f := range filter(u.typ.steps(), warns) {
		if !sameJSON(f.field.Lookup(before), f.field.Lookup(after)) {
			u.Paths = append(u.Paths, f.field)
		}
	}
	err := u.eachApplying(ctx, warns, func(f stepField, _ document.Path) error {
		warnings = append(warnings, f.Warn)
		return nil
	})
	if err != nil {
		warnings = append(warnings, err.Error())
	}
	return slices.Compact(warnings)
}

func sameJSON(a, b any) bool { return string(encode(a)) == string(encode(b)) }
