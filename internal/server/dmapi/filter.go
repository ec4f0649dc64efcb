package dmapi

import (
	"cmp"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/server/rest"
)

const maxFilterLength = 4096

// filter says whether a list keeps an item.
type filter func(item map[string]any) bool

// comparisonStart matches a field and its operator.
var comparisonStart = document.LazyPattern(`^([\w.-]+)(?:\s*(!=|<=|>=|[=<>:])|\s+(eq|ne)\s)\s*`)

// parseFilter reads Compute's two forms of filter: comparisons, and eq or ne with a regular expression.
// Terms are joined by AND, which may be left out, or by OR, which binds more tightly. An empty filter is nil.
func parseFilter(text string) (filter, error) {
	if len(text) > maxFilterLength {
		return nil, rest.Invalid("A filter may have at most %d characters.", maxFilterLength)
	}
	p := filterParser{rest: strings.TrimSpace(text)}
	if p.rest == "" {
		return nil, nil
	}
	keep, err := p.conjunction()
	if err == nil && p.rest != "" {
		err = fmt.Errorf("nothing opens %q", p.rest)
	}
	if err != nil {
		return nil, rest.Invalid("Invalid value for field 'filter': '%s'. Invalid list filter expression: %v.", text, err)
	}
	return keep, nil
}

type filterParser struct {
	rest  string
	depth int
}

func (p *filterParser) take(prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(p.rest, prefix) {
			p.rest = strings.TrimSpace(p.rest[len(strings.TrimSuffix(prefix[1:], "("))+1:])
			return true
		}
	}
	return false
}

func (p *filterParser) conjunction() (filter, error) {
	var terms []filter
	for {
		term, err := p.disjunction()
		if err != nil {
			return nil, err
		}
		terms = append(terms, term)
		if !p.take("AND ", "AND(") && (p.rest == "" || p.rest[0] == ')') {
			return func(item map[string]any) bool {
				return !slices.ContainsFunc(terms, func(term filter) bool { return !term(item) })
			}, nil
		}
	}
}

func (p *filterParser) disjunction() (filter, error) {
	var terms []filter
	for more := true; more; more = p.take("OR ", "OR(") {
		term, err := p.term()
		if err != nil {
			return nil, err
		}
		terms = append(terms, term)
	}
	return func(item map[string]any) bool {
		return slices.ContainsFunc(terms, func(term filter) bool { return term(item) })
	}, nil
}

func (p *filterParser) term() (filter, error) {
	if !p.take("(") {
		return p.comparison()
	}
	p.depth++
	inner, err := p.conjunction()
	p.depth--
	if err == nil && !p.take(")") {
		err = fmt.Errorf("a parenthesis is not closed")
	}
	return inner, err
}

func (p *filterParser) comparison() (filter, error) {
	parts := comparisonStart().FindStringSubmatch(p.rest)
	if parts == nil {
		return nil, fmt.Errorf("expected a field, an operator and a value at %q", p.rest)
	}
	p.rest = p.rest[len(parts[0]):]
	field, operator := strings.Split(parts[1], "."), parts[2]+parts[3]
	literal, err := p.literal(parts[3] != "")
	if err != nil {
		return nil, err
	}
	holds, err := comparer(operator, literal)
	negated := operator == "!=" || operator == "ne"
	return func(item map[string]any) bool { return slices.ContainsFunc(valuesAt(item, field), holds) != negated }, err
}

// literal reads a value. An unquoted regular expression may hold spaces, and runs to the end of its term.
func (p *filterParser) literal(isPattern bool) (string, error) {
	if p.rest != "" && (p.rest[0] == '"' || p.rest[0] == '\'') {
		text, after, closed := strings.Cut(p.rest[1:], p.rest[:1])
		if !closed {
			return "", fmt.Errorf("the quotation %s is not closed", p.rest)
		}
		p.rest = strings.TrimSpace(after)
		return text, nil
	}
	open := 0
	end := strings.IndexFunc(p.rest, func(r rune) bool {
		switch r {
		case '(':
			open++
		case ')':
			open--
		}
		return open < 0 && p.depth > 0 || r == ' ' && !isPattern
	})
	if end < 0 {
		end = len(p.rest)
	}
	text := strings.TrimSpace(p.rest[:end])
	if p.rest = strings.TrimSpace(p.rest[end:]); text == "" {
		return "", fmt.Errorf("a value is missing")
	}
	return text, nil
}

// comparer tests one value. For != and ne it tests equality, which the caller negates.
func comparer(operator, literal string) (func(value string) bool, error) {
	switch operator {
	case "eq", "ne":
		pattern, err := regexp.Compile("^(?:" + literal + ")$")
		return pattern.MatchString, err
	case "=", "!=", ":":
		pattern, err := regexp.Compile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(literal), `\*`, ".*") + "$")
		return pattern.MatchString, err
	}
	return func(value string) bool {
		sign := [...]string{"<", "=", ">"}[order(value, literal)+1]
		return strings.Contains(operator, sign)
	}, nil
}

// order compares whole numbers by size, and anything else as text.
func order(a, b string) int {
	x, isNumber := new(big.Int).SetString(a, 10)
	y, alsoNumber := new(big.Int).SetString(b, 10)
	if isNumber && alsoNumber {
		return x.Cmp(y)
	}
	return cmp.Compare(a, b)
}

// valuesAt follows a field into every item of a list. A list of labels also reads as a map.
func valuesAt(value any, field []string) (found []string) {
	switch value := value.(type) {
	case nil:
	case []any:
		for _, item := range value {
			found = append(found, valuesAt(item, field)...)
		}
	case map[string]any:
		switch {
		case len(field) == 0:
			return []string{""}
		case value["key"] == strings.Join(field, "."):
			return valuesAt(value["value"], nil)
		}
		return valuesAt(value[field[0]], field[1:])
	default:
		if len(field) == 0 {
			return []string{fmt.Sprint(value)}
		}
	}
	return found
}
