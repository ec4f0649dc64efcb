package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/mapping"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

type compiler struct {
	*Rules
	layer Layer
	// inherited and inheritedAsync are the mappings, and the number of async rules, from earlier layers.
	inherited      []*mapping.Mapping
	inheritedAsync int
	problems       document.Problems
}

func (c *compiler) compile(path string, spec mapping.Spec) *mapping.Mapping {
	compiled, err := mapping.Compile(spec, c.layer.Trust)
	if err != nil {
		c.report(path, "%v", err)
	}
	return compiled
}

// expression compiles a value that is evaluated on its own; nil if there is none.
func (c *compiler) expression(path, text string) *mapping.Expression {
	if text == "" {
		return nil
	}
	compiled, err := mapping.CompileExpression(text, c.layer.Trust)
	if err != nil {
		c.report(path, "%v", err)
	}
	return compiled
}

func (c *compiler) addSettings(path string, s *definition.Settings) {
	if s == nil {
		return
	}
	c.withdrawOptions(s)
	for i, spec := range s.InputMappings {
		if compiled := c.compile(fmt.Sprintf("%s.inputMappings[%d]", path, i), spec); compiled != nil {
			c.Mappings = append(c.Mappings, compiled)
			if !c.layer.BuiltIn || definition.IsAt(spec, mapping.Path) {
				c.Authored = append(c.Authored, compiled)
			}
		}
	}
	if strings.TrimSpace(s.VirtualProperties) != "" {
		if schema, err := document.CompileSchema("virtualProperties", []byte(s.VirtualProperties)); err != nil {
			c.report(path+".virtualProperties", "%v", err)
		} else {
			c.Virtual = append(c.Virtual, schema)
		}
	}
	v := s.ValidationOptions
	c.oneOf(path+".validationOptions.schemaValidation", v.SchemaValidation, "FAIL", "IGNORE", "IGNORE_WITH_WARNINGS")
	c.oneOf(path+".validationOptions.undeclaredProperties", v.UndeclaredProperties,
		"FAIL", "IGNORE", "IGNORE_WITH_WARNINGS", "INCLUDE", "INCLUDE_WITH_WARNINGS")
	c.Validation.SchemaValidation = cmp.Or(v.SchemaValidation, c.Validation.SchemaValidation)
	c.Validation.UndeclaredProperties = cmp.Or(v.UndeclaredProperties, c.Validation.UndeclaredProperties)
	if s.NameProperty != nil {
		c.checkPaths(path+".nameProperty", *s.NameProperty)
		c.NameProperty = *s.NameProperty
	}
	for i, async := range s.AsyncOptions {
		c.addAsync(fmt.Sprintf("%s.asyncOptions[%d].pollingOptions", path, i), async)
	}
}

// withdraws reports whether a list was written, and empty.
func withdraws[T any](list []T) bool { return list != nil && len(list) == 0 }

// withdrawOptions applies an empty list to earlier layers only. Deployment Manager's providers have such lists
// beside their own provider-wide mappings, which must go on working.
func (c *compiler) withdrawOptions(s *definition.Settings) {
	if withdraws(s.InputMappings) {
		own := func(m *mapping.Mapping) bool { return !slices.Contains(c.inherited, m) }
		c.Mappings = tree.Filter(c.Mappings, own)
		c.Authored = tree.Filter(c.Authored, own)
	}
	if withdraws(s.AsyncOptions) {
		c.Async = c.Async[c.inheritedAsync:]
		c.inheritedAsync = 0
	}
}

func (c *compiler) addAsync(path string, async definition.AsyncOptions) {
	polling := async.PollingOptions
	if polling.PollingLink == "" || polling.FinishCondition == "" {
		c.report(path, "needs both pollingLink and finishCondition")
	}
	rule := Async{
		// A mapping that is never applied matches methods as every methodMatch does.
		Methods:  c.compile(path, mapping.Spec{FieldName: "methodMatch", Location: mapping.Query, MethodMatch: async.MethodMatch, Value: "."}),
		Link:     c.expression(path+".pollingLink", polling.PollingLink),
		Finished: c.expression(path+".finishCondition", polling.FinishCondition),
		Failed:   c.expression(path+".failCondition", polling.FailCondition),
		Target:   c.expression(path+".targetLink", polling.TargetLink),
	}
	for i, diagnostic := range polling.Diagnostics {
		message := c.expression(fmt.Sprintf("%s.diagnostics[%d]", path, i), diagnostic.Field)
		rule.Diagnostics = append(rule.Diagnostics, message)
	}
	c.Async = append(c.Async, rule)
}

func (c *compiler) addOverride(path string, o *definition.Override) {
	c.checkOverride(path, o)
	c.addSettings(path+".options", o.Options)
	if o.ID != nil {
		c.IDExpr = c.expression(path+".id", *o.ID)
	}
	if o.Location != nil {
		c.LocationExpr = c.expression(path+".location", *o.Location)
	}
	if o.Automatic != nil {
		c.AutomaticExpr = c.expression(path+".automatic", *o.Automatic)
	}
	if o.Makes != nil {
		c.MakesExpr = c.expression(path+".makes", *o.Makes)
	}
	if o.Readiness != nil {
		c.StateExpr = c.expression(path+".readiness.state", o.Readiness.State)
		c.ReasonExpr = c.expression(path+".readiness.reason", o.Readiness.Reason)
	}
	if withdraws(o.Updates) {
		c.Steps = nil
	}
	for _, step := range o.StepsOfOtherKeys() {
		c.addStep(path, step)
	}
	for i, step := range o.Updates {
		c.addStep(fmt.Sprintf("%s.updates[%d]", path, i), step)
	}
	c.Overlay(o)
}

func (c *compiler) addStep(where string, step definition.Step) {
	c.checkStep(where, step)
	for _, field := range step.Fields {
		if taken, ok := strings.CutPrefix(field, definition.TakeBack); ok {
			c.NotInferred = append(c.NotInferred, taken)
			for _, earlier := range c.Steps {
				earlier.Except = append(earlier.Except, taken)
			}
		}
	}
	step.Fields = definition.InForce(step.Fields)
	c.Steps = append(c.Steps, &CompiledStep{
		Step:      step,
		WhenExpr:  c.expression(where+".when", step.When),
		SendExpr:  c.expression(where+".send", step.Send),
		CallsExpr: c.expression(where+".calls", step.Calls),
	})
}
