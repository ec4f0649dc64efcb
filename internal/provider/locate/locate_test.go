package locate_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/providertest"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/testenv"
)

func TestTheFirstToSpeakDecidesEachPart(t *testing.T) {
	locator := providertest.Builtin(t, "gcp-types/run-v2:services").Locator()
	for properties, want := range map[string]string{
		`{}`:                          "projects/p/locations/default/services/label",
		`{region: r, serviceId: web}`: "projects/p/locations/r/services/web",
		`{region: r, parent: projects/q/locations/l}`:                               "projects/q/locations/l/services/label",
		`{parent: projects/q/locations/l, name: projects/z/locations/m/services/n}`: "projects/z/locations/m/services/n",
		`{parent: folders/1}`:         `the parent "folders/1" does not fit`,
		`{name: projects/p/topics/t}`: `the name "projects/p/topics/t" does not fit`,
	} {
		s := address.Subject{Project: "p", Location: "default", Name: "label", Properties: providertest.YAML(t, properties)}
		if id, err := locator.Locate(t.Context(), s, address.ForCreate); err != nil {
			testenv.WantError(t, err, want)
		} else if id.Name != want {
			t.Errorf("%s names %s; want %s", properties, id, want)
		}
	}
}

func TestAMissingPartIsAskedForByName(t *testing.T) {
	locator := providertest.Builtin(t, "compute.v1.disk").Locator()
	_, err := locator.Locate(t.Context(), address.Subject{Project: "p", Name: "a"}, address.ForCreate)
	testenv.WantError(t, err, `needs a location: give the property "zone"`)
	if got := locator.Required(); !slices.Equal(got, []string{"zone"}) {
		t.Errorf("it requires %q", got)
	}
}

func TestAReferenceLeavesTheIdentityUnknown(t *testing.T) {
	s := address.Subject{Project: "p", Name: "web", Properties: map[string]any{"parent": tree.UnknownText()}}
	id, err := providertest.Builtin(t, "gcp-types/run-v2:services").Locator().Locate(t.Context(), s, address.ForCreate)
	if err != nil || id.Known() {
		t.Errorf("got %+v, %v", id, err)
	}
}

func TestTheServerNamesSomeResources(t *testing.T) {
	typ := providertest.Builtin(t, "gcp-types/monitoring-v3:projects.alertPolicies")
	declared, err := typ.Locator().Locate(t.Context(), address.Subject{Project: "p", Deployment: "d", Name: "label"}, address.ForCreate)
	if err != nil || declared.Known() {
		t.Fatalf("before the create it is %+v, %v", declared, err)
	}
	made := typ.Recognizer().IdentityFrom(declared, map[string]any{"name": "projects/123/alertPolicies/9"})
	if made.Name != "projects/p/alertPolicies/9" {
		t.Errorf("after the create it is %s", made)
	}
}

func TestAnItemOfEveryLocationTellsItsOwn(t *testing.T) {
	everywhere := address.Identity{Project: "p", Location: address.AllLocations}
	for typ, item := range map[string]string{
		"run-v2:services":  `{name: projects/p/locations/l/services/a}`,
		"run-v1:services":  `{metadata: {name: a, labels: {cloud.googleapis.com/location: l}}}`,
		"compute-v1:disks": `{name: a, selfLink: "https://www.googleapis.com/compute/v1/projects/p/zones/l/disks/a"}`,
	} {
		id := providertest.Builtin(t, "gcp-types/"+typ).Recognizer().IdentityOfItem(everywhere, providertest.YAML(t, item))
		if id.Location != "l" || id.ID != "a" {
			t.Errorf("%s: %+v", typ, id)
		}
	}
}

func TestAnIdentityIsSpeltWithTheFewestProperties(t *testing.T) {
	typ := providertest.Builtin(t, "compute.v1.disk")
	id := typ.Address().IdentityOf(address.Values{"project": "p", "location": "z", "id": "data"})
	for name, want := range map[string]string{"data": `{zone: z}`, "other": `{zone: z, name: data}`} {
		got, ok := typ.Locator().Naming(t.Context(), address.Subject{Project: "p", Deployment: "d", Name: name}, id)
		if !ok || !cmp.Equal(got, providertest.YAML(t, want)) {
			t.Errorf("as %s it takes %v, %v; want %s", name, got, ok, want)
		}
	}
}
