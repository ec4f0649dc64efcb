package mapping

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/itchyny/gojq"

	"github.com/dm-gateway/gateway/internal/document"
)

// Trust says whose expression is compiled.
type Trust int

const (
	// Caller gets the subset of jq whose work and growth have a known bound.
	Caller Trust = iota
	// Operator gets all of jq.
	Operator
)

const (
	maxExpressionLength = 8 << 10
	timeLimit           = 2 * time.Second
)

// Expression is a compiled value. It is safe for concurrent use.
type Expression struct {
	code      *gojq.Code
	keys      []string // set if the expression is only a path such as .a.b
	pieces    interpolation
	trust     Trust
	bounded   bool
	work      bound
	readsSelf bool
}

// CompileExpression compiles text, which is jq or Deployment Manager's dialect.
func CompileExpression(text string, trust Trust) (*Expression, error) {
	query, err := parse(text)
	if err != nil {
		return nil, err
	}
	e := &Expression{trust: trust, keys: plainKeys(query), pieces: interpolationOf(query), readsSelf: mentionsSelf(query)}
	e.code, err = gojq.Compile(query,
		gojq.WithFunction(concatFunction, 0, 0, concat), gojq.WithFunction(joinKeysFunction, 0, 0, joinKeys))
	if err != nil {
		return nil, fmt.Errorf("%w%s", err, quotingHint)
	}
	e.work, err = measure(query)
	if e.bounded = err == nil; !e.bounded && trust != Operator {
		return nil, err
	}
	return e, nil
}

const quotingHint = ` (a fixed text needs double quotes inside the value, as in '"text"')`

func parse(text string) (query *gojq.Query, err error) {
	switch text = strings.TrimSpace(text); {
	case text == "":
		return nil, errors.New("value is missing")
	case len(text) > maxExpressionLength:
		return nil, fmt.Errorf("the value is longer than %d bytes", maxExpressionLength)
	case strings.Contains(text, tokenFunction):
		return nil, errMisplacedToken
	case inDialect(text):
		if text, err = translate(text); err != nil {
			return nil, err
		}
	}
	query, err = gojq.Parse(text)
	if syntax, ok := errors.AsType[*gojq.ParseError](err); ok {
		return nil, fmt.Errorf("the value is not valid jq near character %d: %w%s", syntax.Offset, err, quotingHint)
	}
	return query, err
}

// plainKeys returns the keys of a query that is only a path, perhaps under try, and otherwise nil.
func plainKeys(query *gojq.Query) []string {
	term := soleTerm(query)
	switch {
	case term == nil:
		return nil
	case term.Type == gojq.TermTypeTry && len(term.SuffixList) == 0:
		return plainKeys(term.Try.Body)
	case term.Type != gojq.TermTypeIndex:
		return nil
	}
	var keys []string
	for _, suffix := range append([]*gojq.Suffix{{Index: term.Index}}, term.SuffixList...) {
		switch index := suffix.Index; {
		case index != nil && index.Name != "":
			keys = append(keys, index.Name)
		case index != nil && index.Str != nil && index.Str.Queries == nil:
			keys = append(keys, index.Str.Str)
		default:
			return nil
		}
	}
	return keys
}

func soleTerm(query *gojq.Query) *gojq.Term {
	if len(query.FuncDefs) > 0 {
		return nil
	}
	return query.Term
}

// selfPatterns find a key named self, and the paths under properties, where that name is the user's own.
var selfPatterns = sync.OnceValues(func() (key, underProperties *regexp.Regexp) {
	return regexp.MustCompile(`(\.|[{,] )self\b|\."self"|\["self"\]|"resource", "self"`),
		regexp.MustCompile(`\."?properties"?(\.\w+| ?\."[^"\\]*"|\[(\d*|"[^"\\]*")\])*`)
})

func mentionsSelf(query *gojq.Query) bool {
	text := query.String()
	if !strings.Contains(text, "self") {
		return false
	}
	key, underProperties := selfPatterns()
	return key.MatchString(underProperties.ReplaceAllString(text, ""))
}

// ReadsSelf reports whether the expression mentions the live resource.
func (e *Expression) ReadsSelf() bool { return e.readsSelf }

// Eval returns the expression's value for a JSON input, or nil if it has none.
func (e *Expression) Eval(ctx context.Context, input any) (any, error) {
	return e.eval(ctx, &budget{input: input})
}

func (e *Expression) eval(ctx context.Context, budget *budget) (value any, err error) {
	value, found := lookup(budget.input, e.keys)
	switch {
	case e.trust == Operator && found:
		return value, nil
	case e.trust == Operator:
		return e.run(ctx, budget.input)
	case found:
		err = budget.spend(sizeOf(value))
	default:
		value, err = e.runWithin(ctx, budget)
	}
	if err != nil {
		return nil, err
	}
	return value, budget.yield(value)
}

func (e *Expression) runWithin(ctx context.Context, budget *budget) (any, error) {
	work := e.work.at(budget.inputSize())
	if err := budget.spend(work); err != nil {
		return nil, err
	}
	if work > heavyWork {
		select {
		case heavyTurns <- struct{}{}:
			defer func() { <-heavyTurns }()
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return e.run(ctx, budget.input)
}

func (e *Expression) run(ctx context.Context, input any) (any, error) {
	if text, filled := e.pieces.fill(input); filled {
		return text, nil
	}
	if e.bounded {
		return single(e.code.Run(input))
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	value, err := single(e.code.RunWithContext(ctx, input))
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("the value was not computed within %s: %w", timeLimit, err)
	}
	return value, err
}

// lookup follows keys without jq. Anything but objects and null on the way is left to jq.
func lookup(value any, keys []string) (any, bool) {
	for _, key := range keys {
		object, ok := value.(map[string]any)
		if !ok && value != nil {
			return nil, false
		}
		value = object[key]
	}
	return value, keys != nil
}

func single(results gojq.Iter) (any, error) {
	var value any
	for count := 0; ; count++ {
		next, ok := results.Next()
		if !ok {
			return toJSONValue(value)
		}
		if err, failed := next.(error); failed {
			return nil, withoutValues(err)
		}
		if count > 0 {
			return nil, errors.New("the value has several results; put it in [ ] to make a list")
		}
		value = next
	}
}

// withoutValues cuts jq's errors before the value that they quote, which may be a secret.
func withoutValues(err error) error {
	if _, deliberate := errors.AsType[gojq.ValueError](err); deliberate {
		return err
	}
	text := err.Error()
	if cut := strings.IndexAny(text, `("`); cut >= 0 {
		return errors.New(strings.TrimRight(text[:cut], " :"))
	}
	return err
}

// toJSONValue turns the Go numbers that jq computes into json.Number.
func toJSONValue(value any) (any, error) {
	switch value := value.(type) {
	case nil, string, bool, json.Number:
		return value, nil
	case int, *big.Int:
		return json.Number(fmt.Sprint(value)), nil
	case float64:
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return nil, errors.New("the value is not a finite number")
		}
	}
	text, err := gojq.Marshal(value)
	if err != nil {
		return nil, err
	}
	var converted any
	err = document.DecodeJSON(text, &converted)
	return converted, err
}
