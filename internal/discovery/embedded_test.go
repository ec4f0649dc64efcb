package discovery

import (
	"errors"
	"slices"
	"testing"
)

func mustEmbedded(t *testing.T, name, version string) *Document {
	t.Helper()
	d, err := Embedded(name, version)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestIndex(t *testing.T) {
	d := mustEmbedded(t, "run", "v2")
	create := d.Method("run.projects.locations.services.create")
	if create == nil || create.Name != "create" || create.Collection != d.Collection("projects.locations.services") {
		t.Fatalf("got %+v", create)
	}
	image := d.RequestSchema(create).Child("template").Child("containers").Items().Child("image")
	if image.Type() != "string" || !image.Required() {
		t.Errorf("image is %+v", image)
	}
	if labels := d.RequestSchema(create).Child("labels"); !labels.Open() || labels.Child("any").Type() != "string" {
		t.Errorf("labels is %+v", labels)
	}
	if missing := image.Child("no").Items().Child("such"); missing != nil || missing.OutputOnly() || missing.Names() != nil {
		t.Errorf("a missing field is %+v", missing)
	}
	if _, err := Embedded("run", "v0"); !errors.Is(err, ErrUnknown) {
		t.Errorf("got %v", err)
	}
}

func TestFactsSurviveEmbeddingAndServing(t *testing.T) {
	for _, c := range []struct {
		api, schema, field string
		fact               func(*Field) bool
		want               bool
	}{
		{"compute", "Network", "selfLink", (*Field).OutputOnly, true},
		{"compute", "Network", "name", (*Field).Required, true},
		{"compute", "FirewallPolicy", "name", (*Field).OutputOnly, false},
		{"dns", "ManagedZone", "creationTime", (*Field).OutputOnly, true},
		{"secretmanager", "Secret", "ttl", (*Field).InputOnly, true},
		{"secretmanager", "Secret", "replication", (*Field).Immutable, true},
		{"secretmanager", "Secret", "labels", (*Field).Immutable, false},
	} {
		text, err := EmbeddedJSON(c.api, "v1")
		if err != nil {
			t.Fatal(err)
		}
		served, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		for _, d := range []*Document{mustEmbedded(t, c.api, "v1"), served} {
			if field := d.Schema(c.schema).Child(c.field); field == nil || c.fact(field) != c.want {
				t.Errorf("%s.%s is %+v", c.schema, c.field, field)
			}
		}
	}
}

func TestEveryEntryHasAMember(t *testing.T) {
	if len(List()) < 600 || len(List()) != len(openLibrary().members)-1 {
		t.Errorf("%d entries for %d members", len(List()), len(openLibrary().members))
	}
	for _, entry := range List() {
		if _, err := findMember(entry.Name, entry.Version); err != nil || !slices.Contains(ForHost(entry.Host), entry) {
			t.Errorf("%+v: %v", entry, err)
		}
	}
}

func TestForHost(t *testing.T) {
	for host, want := range map[string]string{
		"run.googleapis.com":                                "run",
		"us-east1-run.googleapis.com":                       "run",
		"run.us-east1.rep.googleapis.com":                   "run",
		"us-central1-a-cloudresourcemanager.googleapis.com": "cloudresourcemanager",
		"bucket.storage.googleapis.com":                     "",
		"a.b-run.googleapis.com":                            "",
		"run.googleapis.com.example":                        "",
	} {
		got := ""
		if entries := ForHost(host); len(entries) > 0 {
			got = entries[0].Name
		}
		if got != want {
			t.Errorf("%s: got %q", host, got)
		}
	}
}

func BenchmarkFirstUseOfCompute(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		var l library
		if err := l.load(); err != nil {
			b.Fatal(err)
		}
		d, err := l.members["compute/v1"].document()
		if err != nil || !d.Schema("Instance").Has("machineType") {
			b.Fatal(err)
		}
	}
}
