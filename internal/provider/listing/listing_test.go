package listing_test

import (
	"slices"
	"testing"

	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/providertest"
)

func TestItemsAreFoundInEachFormOfList(t *testing.T) {
	for _, row := range []struct{ typ, answer, token string }{
		{"run-v2:services", `{services: [{name: a}], unreachable: [l], nextPageToken: t}`, "t"},
		{"run-v1:services", `{items: [{name: a}], metadata: {continue: t}}`, "t"},
		{"compute-v1:disks", `{items: {zones/z: {disks: [{name: a}]}, zones/w: {warning: {code: NONE}}, regions/r: {disks: [{name: b}]}}}`, ""},
		{"compute-v1:regionDisks", `{items: {zones/z: {disks: [{name: b}]}, regions/r: {disks: [{name: a}]}}}`, ""},
	} {
		items, token := providertest.Builtin(t, "gcp-types/"+row.typ).Listing().Items(providertest.YAML(t, row.answer))
		if len(items) != 1 || items[0]["name"] != "a" || token != row.token {
			t.Errorf("%s: %v and the token %q", row.typ, items, token)
		}
	}
}

func TestCallersCannotAimOrPageAList(t *testing.T) {
	names, _ := providertest.Builtin(t, "compute.v1.disk").Listing().Parameters(address.AllLocations)
	if !slices.Contains(names, "filter") {
		t.Errorf("%q lacks filter", names)
	}
	for _, kept := range []string{"serviceProjectNumber", "pageToken", "maxResults"} {
		if slices.Contains(names, kept) {
			t.Errorf("a caller may pass %s", kept)
		}
	}
}

func TestHistoryIsNotDiscovered(t *testing.T) {
	for typ, want := range map[string]bool{"run-v2:services": true, "run-v2:revisions": false, "spanner-v1:sessions": false} {
		if got := providertest.Builtin(t, "gcp-types/"+typ).Survey().Discoverable(); got != want {
			t.Errorf("%s: discoverable is %v", typ, got)
		}
	}
}
