package updates_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/providertest"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/provider/updates"
	"github.com/dm-gateway/gateway/internal/provider/wire"
)

func TestStepsAndTheKeysThatTheyReplaced(t *testing.T) {
	change := updates.Change{Live: providertest.YAML(t, `{name: a, labels: {a: b}}`), Body: providertest.YAML(t, `{name: a, sizeGb: "9", labels: {a: c}}`),
		Paths: []document.Path{tree.PathOf("sizeGb"), tree.PathOf("labels.a")}}
	for keys, want := range map[string]string{
		"holdsData: true":                                       "[setLabels resize]",
		"updates: [{fields: [-sizeGb]}]":                        "[update setLabels]",
		"updates: [{fields: [-labels]}]":                        "[update resize]",
		"updates: []":                                           "[update setLabels]",
		`setters: {sizeGb: "", labels: ""}`:                     "[update]",
		"updates: [], setters: {sizeGb: resize}":                "[setLabels resize]",
		`updates: [], setters: {labels: ""}, oneMaskPath: true`: "[update update]",
		"updates: [], methodMappings: [{pathSelector: {fieldName: sizeGb}, behavior: {field: {set: resize}}}]": "[setLabels resize]",
		"refuseUpdates: [{fields: [labels], reason: no more}]":                                                 "no more",
		`updates: [{fields: [labels], calls: '[{method: "shrink"}]'}]`:                                         `name "shrink"`,
		`updates: [{fields: [labels], calls: '{method: "resize"}'}]`:                                           "must be a list",
		`updates: [{fields: [labels], calls: '[{method: "resize", parameters: {disk: "../x"}}]'}]`:             "cannot be the disk",
	} {
		typ := providertest.WithFile(t, "compute-v1", "disks", "{collection: disks, "+keys+"}")
		calls, err := typ.Updates().Calls(t.Context(), address.Subject{Identity: address.Identity{Project: "p", Location: "z", ID: "a"}}, change)
		var methods []string
		for _, call := range calls {
			request, failure := call(t.Context(), nil, wire.WriteOptions{})
			if err = errors.Join(err, failure); failure == nil {
				methods = append(methods, request.Source.Name)
			}
		}
		if got := fmt.Sprint(methods, err); !strings.Contains(got, want) {
			t.Errorf("%s: %s; want %s", keys, got, want)
		}
	}
}
