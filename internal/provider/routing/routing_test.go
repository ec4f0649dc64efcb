package routing_test

import (
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/provider/providertest"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

func TestTheStrongestRouteComesFirst(t *testing.T) {
	for steps, want := range map[string]string{
		``:                             "setLabels",
		`{fields: ["*"], alone: true}`: "setLabels general",
		`{fields: [labels], alone: true}, {fields: ["*"], alone: true}`:      "general setLabels general",
		`{fields: [labels.a], calls: "[]"}, {fields: [labels], alone: true}`: "calls general setLabels",
		`{fields: ["*"], alone: true}, {fields: [-labels]}`:                  "",
	} {
		typ := providertest.WithFile(t, "compute-v1", "disks", `{collection: disks, updates: []}, {collection: disks, updates: [`+steps+`]}`)
		var got []string
		for _, r := range typ.Routes().For(tree.PathOf("labels.a")) {
			switch {
			case r.UsesGeneralUpdate():
				got = append(got, "general")
			case r.Setter != nil:
				got = append(got, r.Setter.Name)
			default:
				got = append(got, "calls")
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: %q; want %s", steps, got, want)
		}
	}
}

func TestAListWithMethodsForItsElementsIsKeyed(t *testing.T) {
	routes := providertest.Builtin(t, "gcp-types/compute-v1:securityPolicies").Routes()
	found := routes.For(tree.PathOf("rules[0].action"))
	if len(found) == 0 || found[0].Elements == nil || found[0].Elements.Add.Name != "addRule" {
		t.Fatalf("the routes are %+v", found)
	}
	if rules := routes.Field().Child("rules"); rules.ListKey() != "priority" || !rules.Unordered() {
		t.Errorf("the key is %q, and unordered is %v", rules.ListKey(), rules.Unordered())
	}
}
