package provider

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/mapping"
)

func isAt(spec mapping.Spec, location string) bool { return strings.EqualFold(spec.Location, location) }

// A layer is one definition's say about a provider. Later layers win.
type layer struct {
	def     *Definition
	trust   mapping.Trust
	builtin bool
}

// rules are the overrides that apply to one collection, merged and compiled.
type rules struct {
	Override
	validation   ValidationOptions
	nameProperty string
	mappings     []*mapping.Mapping
	// authored are the mappings that may say where the resource is: a user's, and any for a path.
	authored []*mapping.Mapping
	virtual  []*document.Schema
	async    []asyncRule
	steps    []*stepRule
	// notInferred are the fields that steps have taken back from the methods that are named after them.
	notInferred []string

	id, location, state, reason *mapping.Expression
	automatic, makes            *mapping.Expression
}

type asyncRule struct {
	methods                        *mapping.Mapping
	link, finished, failed, target *mapping.Expression
	diagnostics                    []*mapping.Expression
}

// compileRules merges what the layers say of a collection that goes by any of names.
func compileRules(layers []layer, names ...string) (*rules, error) {
	return compileMatching(layers, func(o *Override) bool { return slices.ContainsFunc(names, o.Matches) })
}

func compileMatching(layers []layer, applies func(*Override) bool) (*rules, error) {
	c := ruleCompiler{rules: &rules{}}
	for _, c.layer = range layers {
		c.inherited, c.inheritedAsync = slices.Clone(c.mappings), len(c.async)
		c.addSettings("options", c.layer.def.Options)
		for i := range c.layer.def.CollectionOverrides {
			if override := &c.layer.def.CollectionOverrides[i]; applies(override) {
				c.addOverride(fmt.Sprintf("collectionOverrides[%d]", i), override)
			}
		}
	}
	return c.rules, c.problems.Err()
}

// check reports every mistake in the layer that can be found without its description.
func (l layer) check() error {
	_, err := compileMatching([]layer{l}, func(*Override) bool { return true })
	return err
}

type ruleCompiler struct {
	*rules
	layer layer
	// inherited and inheritedAsync are the mappings, and the number of async rules, from earlier layers.
	inherited      []*mapping.Mapping
	inheritedAsync int
	problems       document.Problems
}

func (c *ruleCompiler) report(path, format string, args ...any) {
	c.problems = append(c.problems, document.Problem{Path: path, Message: fmt.Sprintf(format, args...)})
}

func (c *ruleCompiler) compile(path string, spec mapping.Spec) *mapping.Mapping {
	compiled, err := mapping.Compile(spec, c.layer.trust)
	if err != nil {
		c.report(path, "%v", err)
	}
	return compiled
}

// expression compiles a value that is evaluated on its own; nil if there is none.
func (c *ruleCompiler) expression(path, text string) *mapping.Expression {
	if text == "" {
		return nil
	}
	compiled, err := mapping.CompileExpression(text, c.layer.trust)
	if err != nil {
		c.report(path, "%v", err)
	}
	return compiled
}

// evaluate runs an expression; one that is absent gives nil.
func evaluate(ctx context.Context, expression *mapping.Expression, in map[string]any) (any, error) {
	if expression == nil {
		return nil, nil
	}
	return expression.Eval(ctx, in)
}

func (c *ruleCompiler) oneOf(path, value string, allowed ...string) {
	if value != "" && !slices.Contains(allowed, value) {
		c.report(path, "%q is not one of %s", value, strings.Join(allowed, ", "))
	}
}

func (c *ruleCompiler) addSettings(path string, s *Settings) {
	if s == nil {
		return
	}
	c.withdrawOptions(s)
	for i, spec := range s.InputMappings {
		if compiled := c.compile(fmt.Sprintf("%s.inputMappings[%d]", path, i), spec); compiled != nil {
			c.mappings = append(c.mappings, compiled)
			if !c.layer.builtin || isAt(spec, mapping.Path) {
				c.authored = append(c.authored, compiled)
			}
		}
	}
	if strings.TrimSpace(s.VirtualProperties) != "" {
		if schema, err := document.CompileSchema("virtualProperties", []byte(s.VirtualProperties)); err != nil {
			c.report(path+".virtualProperties", "%v", err)
		} else {
			c.virtual = append(c.virtual, schema)
		}
	}
	v := s.ValidationOptions
	c.oneOf(path+".validationOptions.schemaValidation", v.SchemaValidation, "FAIL", "IGNORE", "IGNORE_WITH_WARNINGS")
	c.oneOf(path+".validationOptions.undeclaredProperties", v.UndeclaredProperties,
		"FAIL", "IGNORE", "IGNORE_WITH_WARNINGS", "INCLUDE", "INCLUDE_WITH_WARNINGS")
	c.validation.SchemaValidation = cmp.Or(v.SchemaValidation, c.validation.SchemaValidation)
	c.validation.UndeclaredProperties = cmp.Or(v.UndeclaredProperties, c.validation.UndeclaredProperties)
	if s.NameProperty != nil {
		c.checkPaths(path+".nameProperty", *s.NameProperty)
		c.nameProperty = *s.NameProperty
	}
	for i, async := range s.AsyncOptions {
		c.addAsync(fmt.Sprintf("%s.asyncOptions[%d].pollingOptions", path, i), async)
	}
}

// withdrawOptions applies an empty list to earlier layers only. Deployment Manager's providers have such lists
// beside their own provider-wide mappings, which must go on working.
func (c *ruleCompiler) withdrawOptions(s *Settings) {
	if withdraws(s.InputMappings) {
		own := func(m *mapping.Mapping) bool { return !slices.Contains(c.inherited, m) }
		c.mappings = filter(c.mappings, own)
		c.authored = filter(c.authored, own)
	}
	if withdraws(s.AsyncOptions) {
		c.async = c.async[c.inheritedAsync:]
		c.inheritedAsync = 0
	}
}

func (c *ruleCompiler) addAsync(path string, async AsyncOptions) {
	polling := async.PollingOptions
	if polling.PollingLink == "" || polling.FinishCondition == "" {
		c.report(path, "needs both pollingLink and finishCondition")
	}
	rule := asyncRule{
		// A mapping that is never applied matches methods as every methodMatch does.
		methods:  c.compile(path, mapping.Spec{FieldName: "methodMatch", Location: mapping.Query, MethodMatch: async.MethodMatch, Value: "."}),
		link:     c.expression(path+".pollingLink", polling.PollingLink),
		finished: c.expression(path+".finishCondition", polling.FinishCondition),
		failed:   c.expression(path+".failCondition", polling.FailCondition),
		target:   c.expression(path+".targetLink", polling.TargetLink),
	}
	for i, diagnostic := range polling.Diagnostics {
		message := c.expression(fmt.Sprintf("%s.diagnostics[%d]", path, i), diagnostic.Field)
		rule.diagnostics = append(rule.diagnostics, message)
	}
	c.async = append(c.async, rule)
}

func (c *ruleCompiler) checkPaths(where string, paths ...string) {
	for _, path := range paths {
		if _, err := document.ParsePath(strings.TrimPrefix(path, takeBack)); path != "" && err != nil {
			c.report(where, "%v", err)
		}
	}
}

func (c *ruleCompiler) checkOverride(path string, o *Override) {
	if o.Collection == "" {
		c.report(path+".collection", "is required")
	}
	c.checkShutdown(path+".shutdown", o.Shutdown)
	c.checkBatch(path+".batch", o.Batch)
	c.oneOf(path+".kind", orZero(o.Kind), "switch", "typeProvider")
	for _, verb := range slices.Sorted(maps.Keys(o.MethodMap)) {
		c.oneOf(path+".methodMap", verb, "create", "get", "list", "update", "delete", "undelete", "getIamPolicy", "setIamPolicy")
	}
	if host := orZero(o.RegionalHost); host != "" && !regionalHost().MatchString(host) {
		c.report(path+".regionalHost", "must be a host name that holds {location} or {region}")
	}
	c.checkPaths(path, slices.Concat(o.Immutable, o.OutputOnly, o.InputOnly, o.Unordered, o.FindBy, o.Restate,
		o.Sensitive, o.Protection, o.Bookkeeping,
		o.Referable, o.Ephemeral, slices.Sorted(maps.Keys(o.ServerDefaults)),
		slices.Sorted(maps.Keys(o.ListKeys)), slices.Sorted(maps.Keys(o.IdentityFields)),
		slices.Sorted(maps.Keys(o.DropOnChange)), slices.Sorted(maps.Values(o.DropOnChange)))...)
}

var regionalHost = document.LazyPattern(`^[a-z0-9.-]*\{(location|region)\}[a-z0-9.-]+$`)

func (c *ruleCompiler) addOverride(path string, o *Override) {
	c.checkOverride(path, o)
	c.addSettings(path+".options", o.Options)
	if o.ID != nil {
		c.id = c.expression(path+".id", *o.ID)
	}
	if o.Location != nil {
		c.location = c.expression(path+".location", *o.Location)
	}
	if o.Automatic != nil {
		c.automatic = c.expression(path+".automatic", *o.Automatic)
	}
	if o.Makes != nil {
		c.makes = c.expression(path+".makes", *o.Makes)
	}
	if o.Readiness != nil {
		c.state = c.expression(path+".readiness.state", o.Readiness.State)
		c.reason = c.expression(path+".readiness.reason", o.Readiness.Reason)
	}
	if withdraws(o.Updates) {
		c.steps = nil
	}
	for _, step := range o.stepsOfOtherKeys() {
		c.addStep(path, step)
	}
	for i, step := range o.Updates {
		c.addStep(fmt.Sprintf("%s.updates[%d]", path, i), step)
	}
	c.overlay(o)
}

// union returns a new map with the entries of both; later wins.
func union[V any](earlier, later map[string]V) map[string]V {
	both := make(map[string]V, len(earlier)+len(later))
	maps.Copy(both, earlier)
	maps.Copy(both, later)
	return both
}

func callersLayer(def *Definition) layer { return layer{def: def, trust: mapping.Caller} }
