package locate

import (
	"cmp"
	"maps"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/directory"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// A Recognizer reads identities out of what an API answers.
type Recognizer struct {
	address *address.Address
	naming  *binding.Naming
	kind    binding.Kind
	// findBy are the fields that tell listed items apart.
	findBy []string
}

// NewRecognizer returns the recognizer of a type.
func NewRecognizer(bound *binding.Binding) *Recognizer {
	return &Recognizer{address: bound.Address, naming: &bound.Naming, kind: bound.Kind, findBy: bound.Rules.FindBy}
}

// IdentityFrom completes an identity from the resource itself. The server has the last word on an id that
// was not asked for in the URL; it may spell the project differently, so that stays as it is.
func (r *Recognizer) IdentityFrom(declared address.Identity, body map[string]any) address.Identity {
	if declared.ID != "" && (r.naming.Field == "" || r.naming.Parameter != "" || r.kind != binding.Resource) {
		return declared
	}
	return r.IdentityOfItem(declared, body)
}

// IdentityOfItem gives the identity of a resource found under parent, as in a list.
func (r *Recognizer) IdentityOfItem(parent address.Identity, body map[string]any) address.Identity {
	v := r.address.ValuesOf(parent)
	for key, value := range r.valuesIn(body) {
		if value != "" && (key == address.IDKey || v[key] == "" || v[key] == address.AllLocations) {
			v[key] = value
		}
	}
	if v[address.LocationKey] == address.AllLocations {
		v[address.LocationKey] = cmp.Or(r.address.Read(tree.TextAt(body, "selfLink"))[address.LocationKey], locationLabel(body), tree.TextAt(body, "location"), address.AllLocations)
	}
	return r.address.IdentityOf(v)
}

// IdentityAt reads an identity out of a link to a resource, such as an operation's target.
func (r *Recognizer) IdentityAt(declared address.Identity, link string) address.Identity {
	return r.IdentityFrom(declared, map[string]any{"selfLink": link})
}

// locationLabel finds a location among a resource's labels, for lists that span them all.
func locationLabel(body map[string]any) string {
	labels, _ := tree.ValueAt(body, tree.PathOf("metadata.labels")).(map[string]any)
	for key, value := range labels {
		if strings.HasSuffix(key, directory.Domain+"/location") {
			return tree.ScalarText(value)
		}
	}
	return ""
}

func (r *Recognizer) valuesIn(body map[string]any) address.Values {
	id := r.address.Slot(address.IDKey)
	if id == nil {
		return nil
	}
	v := address.Values{}
	for path, key := range r.naming.Fields {
		text := tree.TextAt(body, path)
		v[key] = cmp.Or(r.address.Read(text)[key], text) // a short id may come back as a whole name
	}
	for _, name := range []string{"name", "resourceName", "selfLink"} {
		if text := tree.ScalarText(body[name]); v[address.IDKey] == "" && strings.Contains(text, "/") {
			maps.Copy(v, r.address.Read(text))
		}
	}
	name := tree.ScalarText(body["name"])
	if !r.naming.FullName && r.naming.Server || strings.Contains(name, "/") {
		name = ""
	}
	v[address.IDKey] = cmp.Or(v[address.IDKey], name, tree.ScalarText(body[id.Name]), tree.ScalarText(body[address.Singular(id.Kind)+"Id"]), tree.ScalarText(body["id"]))
	return v
}

// IsSubject reports whether a listed item is the subject: by its id, or by a field that the provider file
// says tells items apart.
func (r *Recognizer) IsSubject(s address.Subject, item map[string]any) bool {
	for _, field := range r.findBy {
		if declared := tree.TextAt(s.Properties, field); declared != "" && sameButForProjectNumber(declared, tree.TextAt(item, field)) {
			return true
		}
	}
	return r.valuesIn(item)[address.IDKey] == s.Identity.ID
}

var numberedProject = document.LazyPattern(`^projects/\d+/`)

// sameButForProjectNumber compares a declared link with a listed one, which may name its project by number.
func sameButForProjectNumber(declared, listed string) bool {
	declared, listed = address.FromProject(declared), address.FromProject(listed)
	if prefix := numberedProject().FindString(listed); prefix != "" && !numberedProject().MatchString(declared) {
		_, rest, _ := strings.Cut(strings.TrimPrefix(declared, "projects/"), "/")
		return rest == listed[len(prefix):]
	}
	return declared == listed
}
