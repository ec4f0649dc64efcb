package document

import "slices"

// Limits on a schema. A few nested $refs can ask for exponential work.
const (
	maxSubschemas  = 5000
	maxSchemaSteps = 10_000_000
	maxSchemaDepth = 4 * MaxDepth
)

// schemaWalk visits each part of a value with every subschema that applies to it, and fills in defaults. The
// validator visits no more than this, and has no limit of its own, so the walk's limits bound it too.
type schemaWalk struct {
	schema       *Schema
	withDefaults bool
	steps        int
	problems     Problems
}

// visit returns n with the defaults of rules.
func (w *schemaWalk) visit(rules, n *Node, depth int) *Node {
	if !rules.Is(Map) || !w.spend(rules, 1+len(n.Entries)+len(rules.Entries)+len(rules.Get("enum").Leaves()), depth) {
		return n
	}
	if rules.Get("$ref") != nil {
		return w.visit(w.target(rules), n, depth+1)
	}
	if unknown := unknownType(rules.Get("type")); unknown != nil {
		name, _ := unknown.Text()
		w.problems = ProblemAt(unknown.Position, "unknown type %q; a schema's types are %v", name, typeNames())
		return n
	}
	switch n.Shape {
	case Map:
		n = w.visitMap(rules, n, depth+1)
	case List:
		n = w.visitList(rules, n, depth+1)
	}
	for _, keyword := range rules.Entries {
		switch keyword.Key {
		case "allOf", "anyOf", "oneOf":
			for _, choice := range keyword.Value.Items {
				n = w.visit(choice, n, depth+1)
			}
		case "dependencies":
			for _, dependency := range keyword.Value.Entries {
				if n.Get(dependency.Key) != nil {
					n = w.visit(dependency.Value, n, depth+1)
				}
			}
		case "not":
			w.visit(keyword.Value, n, depth+1)
		}
	}
	if w.problems == nil {
		w.problems = n.CheckLimits()
	}
	return n
}

func (w *schemaWalk) spend(rules *Node, steps, depth int) bool {
	switch w.steps += steps; {
	case w.problems != nil:
	case depth > maxSchemaDepth:
		w.problems = ProblemAt(rules.Position, "the schema refers to itself without end")
	case w.steps > maxSchemaSteps:
		w.problems = ProblemAt(rules.Position, "checking against the schema takes more than the limit of %d steps", maxSchemaSteps)
	}
	return w.problems == nil
}

func (w *schemaWalk) target(rules *Node) *Node {
	ref, _ := rules.Get("$ref").Text()
	target := w.schema.targets[ref]
	if target == nil {
		w.problems = ProblemAt(rules.Get("$ref").Position, "$ref %q leads to nothing in this schema; write it in quotes, as '#/definitions/name'", ref)
	}
	return target
}

func (w *schemaWalk) visitMap(rules, n *Node, depth int) *Node {
	entries := slices.Clone(n.Entries)
	declared, given := map[string]*Node{}, make(map[string]bool, len(entries))
	for _, entry := range entries {
		given[entry.Key] = true
	}
	if properties := rules.Get("properties"); properties != nil && w.spend(rules, len(properties.Entries), depth) {
		for _, property := range properties.Entries {
			declared[property.Key] = property.Value
			if value := w.defaultOf(property.Value); value != nil && !given[property.Key] {
				entries = append(entries, Entry{Key: property.Key, Value: value})
			}
		}
	}
	for i, entry := range entries {
		for _, valueRules := range w.rulesForKey(rules, declared[entry.Key], entry.Key) {
			entries[i].Value = w.visit(valueRules, entries[i].Value, depth)
		}
	}
	return NewMap(n.Position, entries)
}

func (w *schemaWalk) defaultOf(rules *Node) *Node {
	if !w.withDefaults {
		return nil
	}
	if ref, ok := rules.Get("$ref").Text(); ok {
		rules = w.schema.targets[ref]
	}
	return rules.Get("default")
}

func (w *schemaWalk) rulesForKey(rules, declared *Node, key string) (matching []*Node) {
	if declared != nil {
		matching = append(matching, declared)
	}
	if patterns := rules.Get("patternProperties"); patterns != nil && w.spend(rules, len(patterns.Entries), 0) {
		for _, pattern := range patterns.Entries {
			if w.schema.patterns[pattern.Key].MatchString(key) {
				matching = append(matching, pattern.Value)
			}
		}
	}
	if matching == nil {
		return []*Node{rules.Get("additionalProperties")}
	}
	return matching
}

func (w *schemaWalk) visitList(rules, n *Node, depth int) *Node {
	forItems := rules.Get("items")
	if forItems == nil {
		return n
	}
	items := make([]*Node, len(n.Items))
	for i, item := range n.Items {
		itemRules := forItems
		if i < len(forItems.Items) {
			itemRules = forItems.Items[i]
		} else if forItems.Shape == List {
			itemRules = rules.Get("additionalItems")
		}
		items[i] = w.visit(itemRules, item, depth)
	}
	return NewList(n.Position, items)
}
