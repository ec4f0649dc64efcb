package provider

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/provider/updates"
	"github.com/dm-gateway/gateway/internal/provider/wire"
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
		p := &Provider{owner: "gcp-types", def: &definition.Definition{Name: entry.Name + "-" + entry.Version}}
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
			if err == nil && cmp.Or(methods["patch"], methods["update"]) != nil && typ.bound.Verbs[binding.Update] == nil {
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
func sample(typ *Type, s *address.Slot, n int) string {
	if s.Key == address.ParentTypeKey {
		return address.ProjectsKind
	}
	pattern := typ.bound.Verbs[binding.Get].Patterns()[s.Name]
	if s.Kind == "folders" || s.Kind == "organizations" {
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
func subjectFor(typ *Type) (address.Subject, address.Values) {
	s, want := address.Subject{Project: "default-project", Properties: map[string]any{}}, address.Values{}
	for n, slot := range typ.bound.Address.Slots {
		want[slot.Key] = sample(typ, slot, n)
		switch slot.Key {
		case address.ProjectKey, address.ParentIDKey:
			s.Project = want[slot.Key]
		case address.LocationKey:
			s.Location = want[slot.Key]
		case address.IDKey:
			s.Name = want[slot.Key]
		case address.ParentTypeKey:
		default:
			s.Properties[cmp.Or(append(slot.Sources, "unnamed")...)] = want[slot.Key]
		}
	}
	if _, ok := s.Properties["unnamed"]; ok {
		delete(s.Properties, "unnamed")
		name := typ.bound.Address.IdentityOf(want).Name
		s.Parent = strings.TrimSuffix(name[:strings.LastIndex(name, "/"+s.Name)], "/"+typ.bound.Address.Slot(address.IDKey).Kind)
	}
	for _, m := range typ.bound.Verbs {
		for name, parameter := range m.Parameters {
			ours := m.Paths[name] != "" || m.Queries[name] != "" || name == typ.bound.Naming.Parameter || strings.HasPrefix(name, "project")
			if parameter.Required && !ours && m != typ.bound.Verbs[binding.List] && name != "updateMask" && name != m.RequestIDParameter {
				s.Properties[name] = "7"
			}
		}
	}
	return s, want
}

func drive(t *testing.T, typ *Type) (err error) {
	ctx := t.Context()
	s, want := subjectFor(typ)
	opts := wire.WriteOptions{RequestID: "0b6c1c0e-6f0e-4a53-9d4c-1f4c6c1f0001"}
	if s.Identity, err = typ.Locator().Locate(ctx, s, address.ForCreate); err != nil {
		return err
	}
	create, err := typ.Properties().CreateRequest(ctx, s, opts)
	if typ.bound.Naming.Server {
		err = errors.Join(err, checkRequest(create, ""))
		if made := typ.Recognizer().IdentityFrom(s.Identity, liveSample(typ, want)); made.ID != want[address.IDKey] {
			err = errors.Join(err, errors.New("no field of the resource tells the id that the server made"))
		}
	} else {
		err = errors.Join(err, checkRequest(create, want[address.IDKey]))
	}
	if err != nil {
		return err
	}
	s.Identity = address.Identity{}
	if s.Identity, err = typ.Locator().Locate(ctx, s, address.ForExisting); err != nil {
		return err
	}
	var errs []error
	check := func(request *wire.Request, err error) {
		errs = append(errs, err, checkRequest(request, want[address.IDKey]))
	}
	get, err := typ.Requests().Get(ctx, s)
	check(get, err)
	for _, value := range want {
		if get != nil && !strings.Contains(get.URL, value) {
			errs = append(errs, fmt.Errorf("%s lacks %s", get.URL, value))
		}
	}
	check(typ.Requests().Delete(ctx, s, "", opts))
	if typ.bound.Verbs[binding.Update] != nil {
		live := liveSample(typ, want)
		change := updates.Change{Live: live, Body: tree.Union(live, map[string]any{"note": "new"}), Paths: []document.Path{tree.PathOf("note")}}
		calls, err := typ.Updates().Calls(ctx, s, change)
		errs = append(errs, err)
		for _, call := range calls {
			check(call(ctx, nil, opts))
		}
	}
	if typ.bound.Collection.Methods["getIamPolicy"] != nil && typ.bound.Collection.Methods["setIamPolicy"] != nil {
		check(typ.Requests().GetPolicy(ctx, s))
		check(typ.Requests().SetPolicy(ctx, s, map[string]any{"etag": "BwY="}))
	}
	return errors.Join(errs...)
}

// liveSample is the resource as a read would give it, with the id in those usual fields that its schema has.
func liveSample(typ *Type, want address.Values) map[string]any {
	live := map[string]any{}
	id := typ.bound.Address.Slot(address.IDKey)
	for _, name := range []string{"id", id.Name, address.Singular(id.Kind) + "Id"} {
		if typ.bound.Resource.Has(name) {
			live[name] = want[address.IDKey]
		}
	}
	for _, name := range []string{"name", "resourceName"} {
		if typ.bound.Resource.Has(name) && typ.bound.Naming.FullName {
			live[name] = typ.bound.Address.IdentityOf(want).Name
		} else if typ.bound.Resource.Has(name) && !typ.bound.IsWritable(name) && len(live) == 0 {
			live[name] = want[address.IDKey]
		}
	}
	for path, key := range typ.bound.Naming.Fields {
		live = tree.With(live, tree.PathOf(path), want[key])
	}
	return live
}

// checkRequest checks a request against its method's flatPath, patterns and required parameters, and that it
// says which resource it means.
func checkRequest(request *wire.Request, id string) error {
	if request == nil {
		return nil
	}
	m := request.Source
	u, err := url.Parse(request.URL)
	if err != nil {
		return err
	}
	path := strings.TrimPrefix(u.Path, m.Owner.API.Root.Path)
	if address.MatchTemplate(address.FlatPath(m.Method), path) == nil {
		return fmt.Errorf("%s: %s does not fit %s", m.Id, path, address.FlatPath(m.Method))
	}
	inPath := address.MatchTemplate(strings.TrimPrefix(m.Path, "/"), path)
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
		if !m.HasQuery(name) {
			return fmt.Errorf("%s has no parameter %s", m.Id, name)
		}
	}
	if !strings.Contains(request.URL+string(request.Body), id) {
		return fmt.Errorf("%s does not carry the id", m.Id)
	}
	if !request.Sign && m.Owner.API.IsGoogle() {
		return fmt.Errorf("%s is not signed", m.Id)
	}
	return nil
}
