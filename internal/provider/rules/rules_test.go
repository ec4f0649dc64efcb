package rules_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/provider/providertest"
	"github.com/dm-gateway/gateway/internal/provider/rules"
)

func TestMistakesInSteps(t *testing.T) {
	for step, want := range map[string]string{
		`{method: resize}`:                      "updates[0].fields: is required",
		`{fields: [a]}`:                         "updates[0]: needs one of",
		`{fields: ["a["], alone: true}`:         "updates[0].fields: invalid field path",
		`{fields: [a], method: m, calls: "[]"}`: "updates[0].calls: cannot go with",
		`{fields: [a], calls: "[range(1e9)]"}`:  "updates[0].calls",
	} {
		problems := rules.CheckDefinition(providertest.YAML(t, `{descriptorUrl: x, collectionOverrides: [{collection: a, updates: [`+step+`]}]}`))
		if !strings.Contains(fmt.Sprint(problems), want) {
			t.Errorf("%s: %v; want %s", step, problems, want)
		}
	}
}
