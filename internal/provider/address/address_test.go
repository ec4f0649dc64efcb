package address_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/testenv"
)

const revisions = "v2/projects/{projectsId}/locations/{locationsId}/services/{servicesId}/revisions/{revisionsId}"

func TestAPathGivesTheFormOfItsNames(t *testing.T) {
	for _, row := range []struct{ flat, projectSegment, prefix, template, collection string }{
		{revisions, "", "v2/", "projects/{project}/locations/{location}/services/{services}/revisions/{id}", "revisions"},
		{"projects/{project}/zones/{zone}/disks/{disk}", "", "", "projects/{project}/zones/{location}/disks/{id}", "disks"},
		{"v1/projects/{projectsId}/topics/{topicsId}:getIamPolicy", "", "v1/", "projects/{project}/topics/{id}", "topics"},
		{"apis/v1/namespaces/{namespacesId}/services/{servicesId}", "namespaces", "apis/v1/", "namespaces/{project}/services/{id}", "services"},
		{"apis/v1/namespaces/{namespace}/pods/{name}", "", "apis/v1/", "namespaces/{namespaces}/pods/{id}", "pods"},
		{"v2/{v2Id}/{v2Id1}/sinks/{sinksId}", "", "v2/", "{parentType}/{parentId}/sinks/{id}", "sinks"},
		{"v1/projects/{projectsId}/billingInfo", "", "v1/", "projects/{id}/billingInfo", "projects/billingInfo"},
	} {
		a := address.New(row.flat, row.projectSegment)
		if a.Prefix != row.prefix || a.Template != row.template || a.Collection != row.collection {
			t.Errorf("%s: the prefix is %q, the template %q and the collection %q", row.flat, a.Prefix, a.Template, a.Collection)
		}
	}
}

func TestNamesAndLinksAreTakenApart(t *testing.T) {
	a := address.New(revisions, "")
	whole := address.Values{"project": "p", "location": "l", "services": "web", "id": "r"}
	for name, want := range map[string]address.Values{
		"projects/p/locations/l/services/web/revisions/r":                               whole,
		"https://run.googleapis.com/v2/projects/p/locations/l/services/web/revisions/r": whole,
		"//run.googleapis.com/projects/p/locations/l/services/web/revisions/r":          whole,
		"projects/p/regions/l":     {"project": "p", "location": "l"},
		"services/web/revisions/r": {"services": "web", "id": "r"},
		"projects/p/jobs/j":        nil,
		"revisions/r/services/web": nil,
	} {
		if diff := cmp.Diff(want, a.Read(name)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestAnIdentityIsTheSameInEveryPathFamily(t *testing.T) {
	anyParent := address.New("v2/{v2Id}/{v2Id1}/sinks/{sinksId}", "")
	for flat, v := range map[string]address.Values{
		"v2/projects/{projectsId}/sinks/{sinksId}": {"project": "1", "id": "s"},
		"v2/folders/{foldersId}/sinks/{sinksId}":   {"folders": "1", "id": "s"},
	} {
		id := address.New(flat, "").IdentityOf(v)
		if again := anyParent.IdentityOf(anyParent.ValuesOf(id)); again.Key() != id.Key() || again.Name != id.Name {
			t.Errorf("%+v became %+v", id, again)
		}
	}
}

func TestKeysTellResourcesApart(t *testing.T) {
	for _, row := range []struct {
		a, b address.Identity
		same bool
	}{
		{address.Identity{Location: "global", ID: "a"}, address.Identity{ID: "a"}, true},
		{address.Identity{Location: "US", ID: "a", Name: "for people"}, address.Identity{Location: "us", ID: "a"}, true},
		{address.Identity{ID: "A"}, address.Identity{ID: "a"}, false},
		{address.Identity{Collection: "o", ID: "a/b"}, address.Identity{Collection: "o/a", ID: "b"}, false},
	} {
		if (row.a.Key() == row.b.Key()) != row.same {
			t.Errorf("the keys are %s and %s", row.a.Key(), row.b.Key())
		}
	}
}

func TestAFullIDHoldsWhatThePathLacks(t *testing.T) {
	a := address.New("v1/namespaces/{namespacesId}/services/{servicesId}", "namespaces")
	a.Slots = append(a.Slots, &address.Slot{Key: address.LocationKey})
	const want = "locations/us-east1/namespaces/shop/services/web"
	id := a.IdentityOf(address.Values{"project": "shop", "location": "us-east1", "id": "web"})
	if got := a.FullID(id); got != want {
		t.Errorf("the full id is %s", got)
	}
	if got, parent, err := a.ParseFullID(want); err != nil || !cmp.Equal(got, id) || parent != "namespaces/shop" {
		t.Errorf("it reads as %+v in %q, %v", got, parent, err)
	}
	if got, _, err := a.ParseFullID("namespaces/shop/jobs/web"); got.Known() || err != nil {
		t.Errorf("another type's id reads as %+v, %v", got, err)
	}
	_, _, err := a.ParseFullID("namespaces/shop/services/..")
	testenv.WantError(t, err, "not one that a resource can have")
}

func TestAValueCannotChangeTheURL(t *testing.T) {
	for _, row := range []struct {
		key, text string
		purpose   address.Purpose
		wild      bool
		want      string
	}{
		{key: "id", text: "web-1"},
		{key: "id", text: "a/b", want: `may not hold "/"`},
		{key: "id", text: "a?b", want: `may not hold "?"`},
		{key: "services", text: "a%2Fb", want: `the service "a%2Fb" may not hold "%"`},
		{key: "id", text: "a\nb", want: "not one that a resource can have"},
		{key: "id", text: " a", want: "not one that a resource can have"},
		{key: "id", text: strings.Repeat("a", 1025), want: "longer than 1024"},
		{key: "id", text: "a/b/", wild: true},
		{key: "id", text: "a/../b", wild: true, want: "not one that a resource can have"},
		{key: "location", text: "example.com", want: "not a region or zone"},
		{key: "location", text: "-", purpose: address.ForList},
		{key: "location", text: "-", purpose: address.ForExisting, want: "only a list takes it"},
		{key: "id", text: "-", purpose: address.ForList, want: "stands for all of them"},
	} {
		a := address.New(revisions, "")
		a.Wild = row.wild
		if err := a.CheckValue(a.Slot(row.key), row.text, row.purpose); row.want != "" {
			testenv.WantError(t, err, row.want)
		} else if err != nil {
			t.Error(err)
		}
	}
}

func TestSingular(t *testing.T) {
	for plural, want := range map[string]string{
		"policies": "policy", "addresses": "address", "indexes": "index", "aliases": "alias",
		"meshes": "mesh", "anywhereCaches": "anywhereCache", "databases": "database",
	} {
		if got := address.Singular(plural); got != want {
			t.Errorf("%s gives %s", plural, got)
		}
	}
}
