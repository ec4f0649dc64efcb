package deployment

import (
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
)

// A config or record that came out of Deployment Manager has "(redacted)" for each password. That
// stands for whatever the resource has now: it is never sent, and equals the first real value that
// a config gives.

const (
	warnRedacted = "VALUE_REDACTED"
	neverSent    = "it has " + redacted + " in place of a value, which is never sent"
	// unknownCall is the one key of what was applied, for an action that ran with properties that are not known.
	unknownCall = "*"
)

func isRedacted(text string) bool { return strings.Contains(text, redacted) }

// pathsTo lists the strings of a JSON value that match.
func pathsTo(v any, at document.Path, matches func(string) bool) (paths []document.Path) {
	switch v := v.(type) {
	case string:
		if matches(v) {
			paths = append(paths, at)
		}
	case []any:
		for i, item := range v {
			paths = append(paths, pathsTo(item, at.Item(i), matches)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			paths = append(paths, pathsTo(v[key], at.Field(key), matches)...)
		}
	}
	return paths
}

// overlay copies a body, letting choose replace each string, given what another body has in the
// same place. A field for which it chooses nil is left out.
func overlay(body, other map[string]any, choose func(text string, other any) any) map[string]any {
	if body == nil {
		return nil
	}
	return overlayValue(body, other, choose).(map[string]any)
}

func overlayValue(v, other any, choose func(string, any) any) any {
	switch v := v.(type) {
	case string:
		return choose(v, other)
	case []any:
		others, _ := other.([]any)
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = overlayValue(item, counterpart(item, i, others), choose)
		}
		return items
	case map[string]any:
		others, _ := other.(map[string]any)
		fields := make(map[string]any, len(v))
		for key, item := range v {
			if chosen := overlayValue(item, others[key], choose); chosen != nil || item == nil {
				fields[key] = chosen
			}
		}
		return fields
	}
	return v
}

// counterpart finds a list's element in another list: by its name if it has one, else by its place.
func counterpart(item any, i int, others []any) any {
	nameOf := func(v any) string {
		object, _ := v.(map[string]any)
		name, _ := object["name"].(string)
		return name
	}
	if name := nameOf(item); name != "" && (i >= len(others) || nameOf(others[i]) != name) {
		if at := slices.IndexFunc(others, func(other any) bool { return nameOf(other) == name }); at >= 0 {
			return others[at]
		}
	}
	if i < len(others) {
		return others[i]
	}
	return nil
}

// spareRedacted keeps the live value wherever the config, or the record, does not know the real one.
func (c *change) spareRedacted() {
	if mentions(c.desired, redacted) && c.kind == resourceKind {
		c.node.ignore = append(c.node.ignore, pathsTo(c.desired, nil, isRedacted)...)
	}
	if c.record == nil || !mentions(c.record.Applied, redacted) {
		return
	}
	learnt := *c.record
	if c.record.Applied[unknownCall] != nil {
		learnt.Applied, learnt.Type, c.record = c.desired, c.Type, &learnt
		return
	}
	learnt.Applied = overlay(learnt.Applied, c.desired, func(text string, declared any) any {
		if isRedacted(text) && declared != nil && !mentions(declared, secretPrefix) && (!c.unknown || !mentions(declared, referencePrefix)) {
			return declared
		}
		return text
	})
	still := pathTexts(pathsTo(learnt.Applied, nil, isRedacted))
	for _, path := range pathTexts(pathsTo(c.record.Applied, nil, isRedacted)) {
		if !slices.Contains(still, path) {
			c.warn(warnRedacted, "%s was imported without its value, so the config's is taken for the present one and is not written; "+
				"later changes to it are", path)
		}
	}
	c.record = &learnt
}

// refuseRedacted forbids the changes that send every property.
func (c *change) refuseRedacted() {
	if c.Action != Create && c.Action != Replace && c.Action != Run && c.kind != providerKind {
		return
	}
	for _, path := range pathsTo(c.properties, nil, isRedacted) {
		f := c.node.fault(CodeConditionNotMet, pathIn("properties", path), "%s", neverSent)
		f.Hint = "write the real value, or $(secret.NAME)"
		c.refuse(f)
	}
}
