package schema_test

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dm-gateway/gateway/internal/provider/providertest"
	"github.com/dm-gateway/gateway/internal/provider/schema"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

func TestValuesGetTheTypesThatTheAPIAnswersWith(t *testing.T) {
	disk := providertest.Builtin(t, "compute.v1.disk").Field().Described()
	got := schema.Conform(disk, providertest.YAML(t, `{sizeGb: 10, enableConfidentialCompute: "True", labels: {a: 1, b: null},
		licenses: [[a, b], c], unknown: 1, description: null}`))
	want := providertest.YAML(t, `{sizeGb: "10", enableConfidentialCompute: true, labels: {a: "1"}, licenses: [a, b, c], unknown: 1}`)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyJSONsOwnNumbersAreConverted(t *testing.T) {
	for text, want := range map[string]string{"7": "7", "-7.0": "-7", "7.5": "", "007": "", "0x7": "", "": ""} {
		if got, ok := schema.ConvertScalar("integer", "", text); ok != (want != "") || ok && got != json.Number(want) {
			t.Errorf("%q gives %#v, %v", text, got, ok)
		}
	}
}

func TestAFileCanFreeAPartOfAnImmutableBlock(t *testing.T) {
	field := providertest.WithFile(t, "run-v2", "services", `{collection: "*", immutable: [scaling, -scaling.minInstanceCount]}`).Field()
	for path, want := range map[string]bool{"scaling": true, "scaling.scalingMode": true, "scaling.minInstanceCount": false, "ingress": false} {
		if got := field.FixedAt(tree.PathOf(path), false); got != want {
			t.Errorf("%s: fixed is %v", path, got)
		}
	}
}

func TestARecursiveSchemaIsSpeltOutOnce(t *testing.T) {
	table := schema.Describe(providertest.Builtin(t, "bigquery.v2.table").Field())
	named := table.Index()
	column := named.Resolve(named.Resolve(table.Properties["schema"]).Properties["fields"].Items)
	for range 10 {
		column = named.Resolve(column.Properties["fields"].Items)
	}
	if column.ID != "TableFieldSchema" || column.Properties["name"] == nil {
		t.Errorf("a nested column is %+v", column)
	}
}
