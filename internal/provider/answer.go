package provider

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
)

// State says whether a resource has caught up with its last write.
type State string

// The states. Gone is a resource that a read still returns but that counts as absent.
const (
	Ready   State = "READY"
	Pending State = "PENDING"
	Failed  State = "FAILED"
	Gone    State = "GONE"
)

// Summary is what every resource says of itself, whatever its API.
type Summary struct {
	State        State
	Reason, ETag string
}

// Summarize reads a resource's state and etag.
func (t *Type) Summarize(ctx context.Context, id Identity, body map[string]any) (Summary, error) {
	summary := Summary{State: Ready, ETag: cmp.Or(t.preconditionOf(body), scalarText(body["etag"]))}
	if t.rules.state == nil {
		return summary, nil
	}
	self := make(map[string]any, len(t.rules.Readiness.Fields))
	for _, name := range t.rules.Readiness.Fields {
		self[name] = body[name]
	}
	in := t.input(Subject{}, t.valuesOf(id), self)
	state, err := evaluate(ctx, t.rules.state, in)
	summary.State = State(scalarText(state))
	if err == nil && !slices.Contains([]State{Ready, Pending, Failed, Gone}, summary.State) {
		err = fmt.Errorf("it gave %s, not READY, PENDING, FAILED or GONE", encode(state))
	}
	if err == nil && summary.State != Ready {
		var reason any
		reason, err = evaluate(ctx, t.rules.reason, in)
		summary.Reason = scalarText(reason)
	}
	if err != nil {
		return Summary{}, fmt.Errorf("readiness of %s: %w", t.Name(), err)
	}
	return summary, nil
}

func (t *Type) preconditionOf(body map[string]any) string {
	if t.precondition.Field == "" {
		return ""
	}
	return textAt(body, t.precondition.Field)
}

// summaryFields names the top-level fields that a summary needs.
func (t *Type) summaryFields() []string {
	head, _, _ := strings.Cut(t.precondition.Field, ".")
	names := []string{"etag", head}
	if t.rules.Readiness != nil {
		names = append(names, t.rules.Readiness.Fields...)
	}
	return names
}

// SummarizeJSON is Summarize for an answer that is passed on as it came.
func (t *Type) SummarizeJSON(ctx context.Context, id Identity, answer []byte) (Summary, error) {
	body, err := document.PickJSON(answer, t.summaryFields())
	if err != nil {
		return Summary{}, fmt.Errorf("the answer for %s is not a JSON object: %w", id, err)
	}
	return t.Summarize(ctx, id, body)
}

// Generation returns the count of a resource's writes, where its API keeps one beside its status.
func (t *Type) Generation(body map[string]any) string { return textAt(body, "metadata.generation") }

// TrustsResults reports whether an operation's result is taken for the resource. Many APIs leave fields such as
// labels out of it, so it is only where a read may show a later generation, or cannot be made.
func (t *Type) TrustsResults() bool { return t.resource.Has("generation") || t.verbs[Get] == nil }

// IdentityFrom completes an identity from the resource itself. The server has the last word on an id that
// was not asked for in the URL; it may spell the project differently, so that stays as it is.
func (t *Type) IdentityFrom(declared Identity, body map[string]any) Identity {
	if declared.ID != "" && (t.naming.field == "" || t.naming.parameter != "" || t.kind != Resource) {
		return declared
	}
	return t.IdentityOfItem(declared, body)
}

// IdentityOfItem gives the identity of a resource found under parent, as in a list.
func (t *Type) IdentityOfItem(parent Identity, body map[string]any) Identity {
	v := t.valuesOf(parent)
	for key, value := range t.valuesIn(body) {
		if value != "" && (key == idKey || v[key] == "" || v[key] == AllLocations) {
			v[key] = value
		}
	}
	if v[locationKey] == AllLocations {
		v[locationKey] = cmp.Or(t.address.read(textAt(body, "selfLink"))[locationKey], locationLabel(body), textAt(body, "location"), AllLocations)
	}
	return t.identityOf(v)
}

// locationLabel finds a location among a resource's labels, for lists that span them all.
func locationLabel(body map[string]any) string {
	labels, _ := valueAt(body, pathOf("metadata.labels")).(map[string]any)
	for key, value := range labels {
		if strings.HasSuffix(key, googleDomain+"/location") {
			return scalarText(value)
		}
	}
	return ""
}

func (t *Type) valuesIn(body map[string]any) values {
	id := t.address.slot(idKey)
	if id == nil {
		return nil
	}
	v := values{}
	for path, key := range t.naming.fields {
		text := textAt(body, path)
		v[key] = cmp.Or(t.address.read(text)[key], text) // a short id may come back as a whole name
	}
	for _, name := range []string{"name", "resourceName", "selfLink"} {
		if text := scalarText(body[name]); v[idKey] == "" && strings.Contains(text, "/") {
			maps.Copy(v, t.address.read(text))
		}
	}
	name := scalarText(body["name"])
	if !t.naming.fullName && t.naming.server || strings.Contains(name, "/") {
		name = ""
	}
	v[idKey] = cmp.Or(v[idKey], name, scalarText(body[id.name]), scalarText(body[singular(id.kind)+"Id"]), scalarText(body["id"]))
	return v
}

// IdentityAt reads an identity out of a link to a resource, such as an operation's target.
func (t *Type) IdentityAt(declared Identity, link string) Identity {
	return t.IdentityFrom(declared, map[string]any{"selfLink": link})
}

// Items takes apart the answer to a list.
func (t *Type) Items(answer map[string]any) (items []map[string]any, nextToken string) {
	schema := t.verbs[List].response
	lists := filter(schema.Names(), func(name string) bool { return schema.Child(name).Items().Type() == "object" })
	ours := filter(lists, func(name string) bool { return schema.Child(name).Items().SchemaName() == t.resource.SchemaName() })
	list, _ := answer[cmp.Or(append(slices.Concat(ours, lists), "items")...)].([]any)
	if scopes, isAggregated := answer["items"].(map[string]any); isAggregated {
		list = t.aggregatedItems(scopes)
	}
	for _, item := range list {
		if object, ok := item.(map[string]any); ok {
			items = append(items, object)
		}
	}
	return items, cmp.Or(textAt(answer, "nextPageToken"), textAt(answer, "metadata.continue"))
}

// IsSubject reports whether a listed item is the subject: by its id, or by a field that the provider file
// says tells items apart.
func (t *Type) IsSubject(s Subject, item map[string]any) bool {
	for _, field := range t.rules.FindBy {
		if declared := textAt(s.Properties, field); declared != "" && sameButForProjectNumber(declared, textAt(item, field)) {
			return true
		}
	}
	return t.valuesIn(item)[idKey] == s.Identity.ID
}

var numberedProject = document.LazyPattern(`^projects/\d+/`)

// sameButForProjectNumber compares a declared link with a listed one, which may name its project by number.
func sameButForProjectNumber(declared, listed string) bool {
	declared, listed = fromProject(declared), fromProject(listed)
	if prefix := numberedProject().FindString(listed); prefix != "" && !numberedProject().MatchString(declared) {
		_, rest, _ := strings.Cut(strings.TrimPrefix(declared, "projects/"), "/")
		return rest == listed[len(prefix):]
	}
	return declared == listed
}

// ResourceIn returns the resource within the method's own answer, and whether it is all there.
func (m *Method) ResourceIn(answer map[string]any) (resource map[string]any, whole bool) {
	t := m.owner
	if m.response == nil || t.kind == Switch {
		return nil, false
	}
	if m.response.SchemaName() == t.resource.SchemaName() {
		// Some updates answer with only the fields that the mask named.
		mask, viaQuery := m.mask()
		return answer, len(answer) > 0 && (mask == "" || viaQuery)
	}
	return findResource(m.response, t.resource.SchemaName(), answer, 2), false
}

func findResource(schema *discovery.Field, want string, answer map[string]any, depth int) map[string]any {
	for _, name := range schema.Names() {
		child, ok := answer[name].(map[string]any)
		if ok && schema.Child(name).SchemaName() == want {
			return child
		}
		if ok && depth > 1 {
			if found := findResource(schema.Child(name), want, child, depth-1); found != nil {
				return found
			}
		}
	}
	return nil
}
