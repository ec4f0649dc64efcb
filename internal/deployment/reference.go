package deployment

import (
	"fmt"
	"maps"
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/template"
)

const referencePrefix = "$(ref."

// noteReference tells the referenced node what is read from it, or says what is wrong.
func (s *session) noteReference(ref template.Reference) (problem string) {
	source := s.byName[ref.Resource]
	if source == nil {
		return ref.Text + ": " + s.noSuchResource(ref.Resource)
	}
	source.referenced = append(source.referenced, ref.Path)
	if source.builtin == nil || source.builtin.Kind() != provider.Resource || len(ref.Path) == 0 {
		return ""
	}
	// A field newer than the description may still come back, so only a likely slip is refused.
	schema, key := source.builtin.Field(), ref.Path[0].Key
	if _, declared := source.Properties[key]; !declared && schema.Child(key) == nil {
		if hint := document.Suggest(key, schema.Names()); hint != "" {
			return fmt.Sprintf("%s: %s has no field %q%s", ref.Text, source.typeName, key, hint)
		}
	}
	return ""
}

// substitute resolves the references in a part of the node. In a plan, those that are not known
// yet stay as they are written.
func (s *session) substitute(c *change, part string, value map[string]any) (map[string]any, error) {
	n := c.node
	if len(n.references) == 0 || value == nil {
		return value, nil
	}
	var faults Faults
	resolved, err := template.Substitute(value, func(ref template.Reference) (any, bool, error) {
		source := s.byName[ref.Resource]
		if !slices.Contains(n.deps, source) { // a member of a cycle, which is reported already
			c.unknown = true
			return nil, false, nil
		}
		found, ok, err := s.lookUpWithin(&n.growth, source.result, ref.Path)
		if err != nil {
			return nil, false, err
		}
		switch {
		case ok:
			c.unknown = c.unknown || source.change.unknown && mentions(found, referencePrefix)
		case s.planning && (!source.result.known || source.result.changed):
			c.unknown, c.followsNewcomer = true, c.followsNewcomer || source.result.newcomer
		default:
			faults = append(faults, n.fault(CodeReferenceNotFound, pathIn(part, ref.At), "%s", missingValue(ref, source.result)))
		}
		return found, ok, nil
	})
	if err != nil {
		faults = append(faults, n.fault(CodeConditionNotMet, part, "%v", err))
	}
	if len(faults) > 0 {
		return nil, faults
	}
	return resolved.(map[string]any), nil
}

func missingValue(ref template.Reference, source result) string {
	message := fmt.Sprintf("%s: %s has no value at %s", ref.Text, ref.Resource, ref.Path)
	if len(ref.Path) > 0 && source.body[ref.Path[0].Key] == nil {
		message += document.Suggest(ref.Path[0].Key, slices.Sorted(maps.Keys(source.body)))
	}
	return message
}

// lookUpWithin counts what it finds. Past the limit it no longer looks, since that makes a copy.
func (s *session) lookUpWithin(g *growth, source result, path document.Path) (value any, ok bool, err error) {
	if err := g.add(0); err != nil {
		return nil, false, err
	}
	if value, ok = s.lookUp(source, path); ok {
		err = g.addValue(value)
	}
	return value, ok, err
}

// lookUp reads a path of a resource. APIs leave out zero values and fields that they only take
// or give once, so the create's answer and the declared properties stand behind the live body.
func (s *session) lookUp(source result, path document.Path) (any, bool) {
	if !source.known {
		return nil, false
	}
	if value, ok := valueAt(source.body, path); ok {
		return conceal(s.vault, value), true
	}
	if value, ok := source.record.Referenced[path.String()]; ok {
		return value, true
	}
	return valueAt(source.record.Properties, path)
}

// valueAt gives one match as itself and several as a list.
func valueAt(body map[string]any, path document.Path) (any, bool) {
	if body == nil {
		return nil, false
	}
	switch matches := path.Lookup(body); len(matches) {
	case 0:
		return nil, false
	case 1:
		return matches[0], true
	default:
		return matches, true
	}
}

// referencedValues picks from a create's answer what references read.
func (s *session) referencedValues(n *node, answer map[string]any) map[string]any {
	values := map[string]any{}
	for _, path := range n.referenced {
		if value, ok := valueAt(answer, path); ok && len(path) > 0 {
			values[path.String()] = conceal(s.vault, value)
		}
	}
	return values
}

// pathIn is a path within one part of a resource, such as its properties.
func pathIn(part string, path document.Path) string {
	return append(document.Path{}.Field(part), path...).String()
}

// resolveOutputs fills in the final value of each output that can be resolved. The config's own
// outputs are what users see, so one of those that cannot is worth a warning.
func (s *session) resolveOutputs(layout template.Layout, top bool) template.Layout {
	layout.Outputs, layout.Resources = slices.Clone(layout.Outputs), slices.Clone(layout.Resources)
	for i, output := range layout.Outputs {
		resolved, err := template.Substitute(output.FinalValue, func(ref template.Reference) (any, bool, error) {
			source := s.byName[ref.Resource]
			if source == nil {
				return nil, false, nil
			}
			value, ok, err := s.lookUpWithin(&growth{total: &s.grown}, source.result, ref.Path)
			if !ok && err == nil && top {
				s.warn(CodeReferenceNotFound, "", "output %s: %s", output.Name, missingValue(ref, source.result))
			}
			return value, ok, err
		})
		if err == nil {
			layout.Outputs[i].FinalValue = resolved
		} else if top {
			s.warn(CodeReferenceNotFound, "", "output %s: %v", output.Name, err)
		}
	}
	for i, child := range layout.Resources {
		layout.Resources[i] = s.resolveOutputs(child, false)
	}
	return layout
}
