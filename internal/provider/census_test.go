package provider

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
)

// TestCensus builds every verb's request for every embedded collection that has create, get and delete, with no
// provider file, and checks each against the description.
func TestCensus(t *testing.T) {
	total, driven, unwritable := 0, 0, 0
	for _, entry := range discovery.List() {
		doc, err := discovery.Embedded(entry.Name, entry.Version)
		if err != nil {
			t.Fatal(err)
		}
		p := &Provider{owner: "gcp-types", def: &Definition{Name: entry.Name + "-" + entry.Version}}
		if err := p.adopt(doc); err != nil {
			t.Fatal(err)
		}
		for _, collection := range doc.Collections() {
			methods := collection.Methods
			if cmp.Or(methods["create"], methods["insert"]) == nil || methods["get"] == nil || methods["delete"] == nil {
				continue
			}
			total++
			typ, err := p.typeIn(p.edition.Load(), collection.Name)
			if err == nil {
				err = drive(t, typ)
			}
			if err == nil && cmp.Or(methods["patch"], methods["update"]) != nil && typ.verbs[Update] == nil {
				unwritable++
				err = errors.New("its update takes something other than the resource")
			}
			if err != nil {
				t.Logf("%s %s: %v", p.Name(), collection.Name, err)
				continue
			}
			driven++
		}
	}
	t.Logf("%d of %d collections (%.1f%%) need no provider file; %d of the rest lack only a general update",
		driven, total, 100*float64(driven)/float64(total), unwritable)
	if total != 2281 || driven*100 < total*97 {
		t.Errorf("%d of %d collections are driven; want at least 97%% of 2281", driven, total)
	}
}

// sample gives a value that is unique to a slot and fits the get method's pattern for it.
func sample(typ *Type, s *slot, n int) string {
	if s.key == parentTypeKey {
		return projectsKind
	}
	pattern := typ.verbs[Get].patterns()[s.name]
	if s.kind == "folders" || s.kind == "organizations" {
		pattern = regexp.MustCompile(`^\d+$`)
	}
	for _, candidate := range []string{fmt.Sprintf("sample%dx", n), fmt.Sprintf("9000%d", n), fmt.Sprintf("UA-9000%d-1", n)} {
		if pattern == nil || pattern.MatchString(candidate) {
			return candidate
		}
	}
	return "unmatched"
}

// subjectFor gives what a user would: the name, project, location and parents, and the required parameters.
func subjectFor(typ *Type) (Subject, values) {
	s, want := Subject{Project: "default-project", Properties: map[string]any{}}, values{}
	for n, slot := range typ.address.slots {
		want[slot.key] = sample(typ, slot, n)
		switch slot.key {
		case projectKey, parentIDKey:
			s.Project = want[slot.key]
		case locationKey:
			s.Location = want[slot.key]
		case idKey:
			s.Name = want[slot.key]
		case parentTypeKey:
		default:
			s.Properties[cmp.Or(append(slot.sources, "unnamed")...)] = want[slot.key]
		}
	}
	if _, ok := s.Properties["unnamed"]; ok {
		delete(s.Properties, "unnamed")
		name := typ.address.fullName(want)
		s.Parent = strings.TrimSuffix(name[:strings.LastIndex(name, "/"+s.Name)], "/"+typ.address.slot(idKey).kind)
	}
	for _, m := range typ.verbs {
		for name, parameter := range m.Parameters {
			ours := m.paths[name] != "" || m.queries[name] != "" || name == typ.naming.parameter || strings.HasPrefix(name, "project")
			if parameter.Required && !ours && m != typ.verbs[List] && !slices.Contains(reservedParameters[:], name) {
				s.Properties[name] = "7"
			}
		}
	}
	return s, want
}

func drive(t *testing.T, typ *Type) (err error) {
	ctx := t.Context()
	s, want := subjectFor(typ)
	opts := WriteOptions{RequestID: "0b6c1c0e-6f0e-4a53-9d4c-1f4c6c1f0001"}
	if s.Identity, err = typ.Locate(ctx, s, ForCreate); err != nil {
		return err
	}
	create, err := typ.CreateRequest(ctx, s, opts)
	if typ.naming.server {
		err = errors.Join(err, checkRequest(create, ""))
		if made := typ.IdentityFrom(s.Identity, liveSample(typ, want)); made.ID != want[idKey] {
			err = errors.Join(err, errors.New("no field of the resource tells the id that the server made"))
		}
	} else {
		err = errors.Join(err, checkRequest(create, want[idKey]))
	}
	if err != nil {
		return err
	}
	s.Identity = Identity{}
	if s.Identity, err = typ.Locate(ctx, s, ForExisting); err != nil {
		return err
	}
	var errs []error
	check := func(request *Request, err error) { errs = append(errs, err, checkRequest(request, want[idKey])) }
	get, err := typ.GetRequest(ctx, s)
	check(get, err)
	for _, value := range want {
		if get != nil && !strings.Contains(get.URL, value) {
			errs = append(errs, fmt.Errorf("%s lacks %s", get.URL, value))
		}
	}
	check(typ.DeleteRequest(ctx, s, "", opts))
	if typ.verbs[Update] != nil {
		live := liveSample(typ, want)
		change := Change{Live: live, Body: union(live, map[string]any{"note": "new"}), Paths: []document.Path{pathOf("note")}}
		calls, err := typ.UpdateCalls(ctx, s, change)
		errs = append(errs, err)
		for _, call := range calls {
			check(call(ctx, nil, opts))
		}
	}
	if typ.collection.Methods["getIamPolicy"] != nil && typ.collection.Methods["setIamPolicy"] != nil {
		check(typ.GetPolicyRequest(ctx, s))
		check(typ.SetPolicyRequest(ctx, s, map[string]any{"etag": "BwY="}))
	}
	return errors.Join(errs...)
}

// liveSample is the resource as a read would give it, with the id in those usual fields that its schema has.
func liveSample(typ *Type, want values) map[string]any {
	live := map[string]any{}
	id := typ.address.slot(idKey)
	for _, name := range []string{"id", id.name, singular(id.kind) + "Id"} {
		if typ.resource.Has(name) {
			live[name] = want[idKey]
		}
	}
	for _, name := range []string{"name", "resourceName"} {
		if typ.resource.Has(name) && typ.namedByPath() {
			live[name] = typ.address.fullName(want)
		} else if typ.resource.Has(name) && !typ.isWritable(name) && len(live) == 0 {
			live[name] = want[idKey]
		}
	}
	for path, key := range typ.naming.fields {
		live = with(live, pathOf(path), want[key])
	}
	return live
}

// checkRequest checks a request against its method's flatPath, patterns and required parameters, and that it
// says which resource it means.
func checkRequest(request *Request, id string) error {
	if request == nil {
		return nil
	}
	m := request.Source
	u, err := url.Parse(request.URL)
	if err != nil {
		return err
	}
	path := strings.TrimPrefix(u.Path, m.owner.edition.root.Path)
	if matchTemplate(flatPath(m.Method), path) == nil {
		return fmt.Errorf("%s: %s does not fit %s", m.Id, path, flatPath(m.Method))
	}
	inPath := matchTemplate(strings.TrimPrefix(m.Path, "/"), path)
	for name, parameter := range m.Parameters {
		value := cmp.Or(inPath[name], u.Query().Get(name))
		if value == "" && parameter.Required {
			return fmt.Errorf("%s lacks %s", m.Id, name)
		}
		if pattern, err := regexp.Compile(parameter.Pattern); err == nil && value != "" && !pattern.MatchString(value) {
			return fmt.Errorf("%s: %s=%s does not match %s", m.Id, name, value, pattern)
		}
	}
	for name := range u.Query() {
		if !m.hasQuery(name) {
			return fmt.Errorf("%s has no parameter %s", m.Id, name)
		}
	}
	if !strings.Contains(request.URL+string(request.Body), id) {
		return fmt.Errorf("%s does not carry the id", m.Id)
	}
	if !request.Sign && m.owner.isGoogle() {
		return fmt.Errorf("%s is not signed", m.Id)
	}
	return nil
}
