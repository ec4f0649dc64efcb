package mapping

import (
	"fmt"
	"regexp/syntax"

	"github.com/itchyny/gojq"
)

// sortingWork stands for the logarithm in n log n.
const sortingWork = 24

// builtin is the cost of a function call. Functions that are not listed here are outside the subset.
func (m *meter) builtin(f *gojq.Func) cost {
	switch len(f.Args) {
	case 0:
		return m.filter(f.Name)
	case 1:
		return m.withArgument(f.Name, f.Args[0])
	case 2:
		if replacement, ok := literalText(f.Args[1]); ok && f.Name == "sub" {
			return m.search(f.Name, f.Args[0]).beside(scaled(1, float64(len(replacement))))
		}
	}
	return m.refuse(fmt.Sprintf("%s with these arguments", f.Name))
}

func (m *meter) filter(name string) cost {
	switch name {
	case "empty", "values", "first", "last", "reverse", "min", "max", "any", "all", "trim", "ltrim", "rtrim",
		"from_entries", concatFunction:
		return scaled(1, nodeSize)
	case "length", "type", "not":
		return scaled(1, 0).into(fixed(numberSize))
	case "tonumber", "floor", "ceil", "round", "abs":
		return scaled(1, numberSize)
	case "ascii_downcase", "ascii_upcase":
		return scaled(3, 0) // an invalid byte becomes U+FFFD
	case "keys", "sort", "unique", joinKeysFunction:
		return scaled(2, 0).beside(scaled(sortingWork, 0).discarded())
	case "to_entries":
		return scaled(6, 0).beside(scaled(sortingWork, 0).discarded())
	case "tostring", "tojson":
		return scaled(escapeGrowth, 0)
	}
	return m.refuse(name)
}

func (m *meter) withArgument(name string, argument *gojq.Query) cost {
	each := cost{size: bound{factor: 1}, work: bound{factor: 1}, many: true}
	switch name {
	case "select", "ltrimstr", "rtrimstr", "trimstr":
		return scaled(1, 0).beside(m.single(argument).discarded())
	case "has", "startswith", "endswith":
		return fixed(numberSize).beside(m.single(argument).discarded())
	case "map":
		return each.into(m.query(argument)).collected()
	case "del":
		if plainKeys(argument) != nil {
			return scaled(1, 0).beside(m.single(argument).discarded())
		}
	case "test":
		return m.search(name, argument).beside(fixed(numberSize))
	case "split":
		if separator, ok := literalText(argument); ok {
			return scaled(nodeSize+1, 0).beside(scaled(float64(len(separator)), 0).discarded())
		}
	case "join":
		if separator, ok := literalText(argument); ok {
			return scaled(2+float64(len(separator))/nodeSize, 0)
		}
	case "contains":
		if part, ok := literalText(argument); ok {
			return fixed(numberSize).beside(scaled(float64(len(part)), 0).discarded())
		}
	}
	return m.refuse(fmt.Sprintf("%s with this argument", name))
}

// search is the cost of matching a regular expression once.
func (m *meter) search(name string, argument *gojq.Query) cost {
	pattern, ok := literalText(argument)
	if !ok {
		return m.refuse(name + " with a computed pattern")
	}
	size, err := patternSize(pattern)
	if err != nil && m.err == nil {
		m.err = fmt.Errorf("%s: %w", name, err)
	}
	return scaled(float64(size), 0).discarded()
}

func patternSize(pattern string) (int, error) {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return 0, err
	}
	size := expandedSize(parsed)
	if size > maxPatternSize {
		return 0, fmt.Errorf("the regular expression has more than %d parts once its repeats are written out", maxPatternSize)
	}
	return size, nil
}

func expandedSize(pattern *syntax.Regexp) int {
	size := 1
	if pattern.Op == syntax.OpLiteral {
		size = len(pattern.Rune)
	}
	for _, part := range pattern.Sub {
		size += expandedSize(part) * max(1, pattern.Min, pattern.Max)
	}
	return size
}

func literalText(q *gojq.Query) (string, bool) {
	term := soleTerm(q)
	if term == nil || term.Type != gojq.TermTypeString || term.Str.Queries != nil || len(term.SuffixList) > 0 {
		return "", false
	}
	return term.Str.Str, true
}
