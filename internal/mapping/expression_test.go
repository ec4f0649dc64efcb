package mapping

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/dm-gateway/gateway/internal/testenv"
)

var valueCases = map[string]string{
	`$.project`:                                                                       `"p"`,
	`$.resource.properties.my-key`:                                                    `"v"`,
	`$.resource.properties.big`:                                                       `9007199254740993`,
	`$.resource.properties.labels['a.x/y']`:                                           `"1"`,
	`$["resource"].properties.ports[1].n`:                                             `443`,
	`$.resource.properties.ports[*].n`:                                                `[80, 443]`,
	`$.resource.name.deeper`:                                                          `null`,
	`$.nothing.at[3].all`:                                                             `null`,
	"concat( 'a,)' ,\n \"\\\\(.project)\", 1, true )\n":                               `"a,)\\(.project)1true"`,
	`$.concat($.concat("n", $.resource.properties.big))`:                              `"n9007199254740993"`,
	`$.concat("a/", $.nothing)`:                                                       `null`,
	`$.ifNull($.resource.properties.off, true)`:                                       `false`,
	`$.ifNull($.project.nothing, $.resource.name)`:                                    `"web"`,
	`$.joinKeys($.resource.properties.labels, $.resource.self)`:                       `"a.x/y,b"`,
	`$.project == "p"`:                                                                `true`,
	`"projects/\(.project)/x/\(.resource.name | @uri)"`:                               `"projects/p/x/web"`,
	`.location | split("-") | first | ascii_upcase`:                                   `"US"`,
	`.location | sub("[0-9]+$"; "")`:                                                  `"us-east"`,
	`if .location | test("^us") then {a: [1, 2.5]} else empty end`:                    `{"a": [1, 2.5]}`,
	`.resource.properties.labels | to_entries | map(.key + "=" + .value) | join(",")`: `"a.x/y=1,b=2"`,
	`[.resource.properties.ports[] | .n? | select(. > 100)]`:                          `[443]`,
	`.resource.properties.labels | del(.b) + {c: (.b | tonumber * 1024)}`:             `{"a.x/y": "1", "c": 2048}`,
	`.1`:                     `0.1`,
	`.nothing // "fallback"`: `"fallback"`,
	`select(.nothing)`:       `null`,
}

func TestValues(t *testing.T) {
	for text, want := range valueCases {
		e, err := CompileExpression(text, Caller)
		if err != nil {
			t.Errorf("%s: %v", text, err)
			continue
		}
		in := sampleInput(t)
		got, err := e.Eval(t.Context(), in)
		if diff := cmp.Diff(decode(t, want), got) + cmp.Diff(sampleInput(t), in); err != nil || diff != "" {
			t.Errorf("%s: %v %s", text, err, diff)
		}
	}
}

func TestDialectErrorsNameThePlace(t *testing.T) {
	for text, want := range map[string]string{
		`$.concat("a" "b")`:             "character 14 of the value: expected a comma",
		`$.concat("a`:                   "quotes are not closed",
		`$.concat("a",)`:                "expected a path",
		`$.concat(project)`:             "expected a path",
		`$.ifNull($.a)`:                 "no function ifNull with 1 arguments",
		`$.a..b`:                        "field name is missing",
		`$.a | length`:                  "expected the end",
		strings.Repeat("$.concat(", 99): "nested more than",
	} {
		_, err := CompileExpression(text, Caller)
		testenv.WantError(t, err, want)
	}
}

func TestOnlyOperatorsGetUnboundedJQ(t *testing.T) {
	for _, text := range []string{
		`"x" * 500000000`, `.a * 2`, `.a - .b`, `.a / .b`, `[range(1e9)]`, `def f: f; f`, `[repeat(1)]`, `[..]`,
		`"xx"` + strings.Repeat(` | . + .`, 30), `.project` + strings.Repeat(` | [., .]`, 30), `.a` + strings.Repeat(` | tojson`, 30),
		`reduce .[] as $x (0; . + $x)`, `. as $all | map($all)`, `[.[] + .[]]`, `[{a: .[], b: .[]}]`, `["\(.[])\(.[])"]`,
		`.[999999999] = 1`, `setpath([999999999]; 1)`, `join(.[0])`, `gsub(""; "xx")`, `test(.a)`, `.[]`, `[.a[][.b]]`,
		`try .a catch (. + .)`, `env`, `$ENV`, `now`,
	} {
		if _, err := CompileExpression(text, Caller); err == nil {
			t.Errorf("a caller may run %s", text)
		}
		if _, err := CompileExpression(text, Operator); err != nil {
			t.Errorf("an operator may not run %s: %v", text, err)
		}
	}
}

func TestAnOperatorsProgramIsClosedAndStoppable(t *testing.T) {
	t.Setenv("SECRET", "s")
	e, _ := CompileExpression(`env.SECRET // $ENV.SECRET`, Operator)
	if got, err := e.Eval(t.Context(), nil); got != nil || err != nil {
		t.Errorf("the environment gave %v, %v", got, err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	e, _ = CompileExpression(`last(repeat(1))`, Operator)
	if _, err := e.Eval(ctx, nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("an endless loop gave %v", err)
	}
}

func TestManyMappingsShareOneBudget(t *testing.T) {
	in := Input{"large": strings.Repeat("x", 1<<20)}
	for value, limit := range map[string]string{"$.large": "8 times", ".large + .large | length": "128 MiB"} {
		mappings := make([]*Mapping, 200)
		for i := range mappings {
			mappings[i] = mustCompile(t, Body, "a", value)
		}
		if err := Apply(t.Context(), mappings[:5], in, &Request{}); err != nil {
			t.Error(err)
		}
		testenv.WantError(t, Apply(t.Context(), mappings, in, &Request{}), limit)
	}
}

// checkBound fails if a caller's expression computes more than was charged for it.
func checkBound(t *testing.T, text string, input any) (ran bool) {
	e, err := CompileExpression(text, Caller)
	if err != nil {
		return false
	}
	value, err := e.Eval(t.Context(), input)
	if limit := e.work.at(sizeOf(input)); err == nil && value != nil && sizeOf(value) > limit {
		t.Errorf("%s gave %v bytes, over its bound of %v", text, sizeOf(value), limit)
	}
	return err == nil
}

func TestRandomProgramsStayWithinTheirBound(t *testing.T) {
	filters := []string{
		`. + .`, `[., .]`, `{a: ., b: .}`, `tojson`, `@uri`, `@base64`, `split("")`, `join("0123456789012345678901234567890123456789")`,
		`map([., "0123456789"])`, `map({key: tostring, value: 1})`, `to_entries`, `keys`, `"\(.)\(.)"`, `[.[] | type]`, `[.[].a?]`,
	}
	inputs := []any{"", strings.Repeat("\x00", 200), make([]any, 100), decode(t, `[[], {}, 1e300, "\""]`), sampleInput(t)}
	random, ran := rand.New(rand.NewPCG(1, 2)), 0
	for range 2000 {
		parts := make([]string, 1+random.IntN(4))
		for i := range parts {
			parts[i] = filters[random.IntN(len(filters))]
		}
		if checkBound(t, strings.Join(parts, " | "), inputs[random.IntN(len(inputs))]) {
			ran++
		}
	}
	if ran < 500 {
		t.Errorf("only %d programs ran", ran)
	}
}

func FuzzExpression(f *testing.F) {
	for text := range valueCases {
		f.Add(text)
	}
	input := sampleInput(f)
	f.Fuzz(func(t *testing.T, text string) {
		checkBound(t, text, input)
		if jq, err := translate(text); err == nil && !strings.Contains(jq, tokenFunction) && len(jq) < maxExpressionLength {
			if _, err := CompileExpression(jq, Operator); err != nil {
				t.Errorf("%q became %q: %v", text, jq, err)
			}
		}
	})
}

func TestACallersValueStaysInStepWithItsInput(t *testing.T) {
	e, err := CompileExpression(`"0123456789"`+strings.Repeat("|.+.", 11), Caller)
	if err != nil {
		t.Fatal(err)
	}
	_, err = e.Eval(t.Context(), "small")
	testenv.WantError(t, err, "times the resource's size")
	if _, err := e.Eval(t.Context(), strings.Repeat("large", 1000)); err != nil {
		t.Error(err)
	}
}
