package provider

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/mapping"
)

// Subject is what a caller says about one resource.
type Subject struct {
	Project, Name, Location, Parent string
	Properties                      map[string]any
	// Identity, when known, addresses the resource whatever the other fields say.
	Identity   Identity
	Deployment string
	// Applied is what was declared at the last update, in the shape of Desired; nil if there was none.
	Applied map[string]any
}

// Purpose says which parts of an identity a caller needs.
type Purpose int

// The purposes of Locate.
const (
	ForCreate   Purpose = iota // the server may have still to make the id
	ForExisting                // every part
	ForList                    // every part but the id
)

// AllLocations, as a list's location, asks for every one.
const AllLocations = "-"

// Locate works out a subject's identity. The first to speak decides each part: the user's own mappings, a
// full name among the properties, the parent, a property for that part, and last the subject's defaults.
func (t *Type) Locate(ctx context.Context, s Subject, purpose Purpose) (Identity, error) {
	if s.Identity.Known() && purpose != ForList {
		return s.Identity, nil
	}
	v := t.defaults(s, purpose)
	if err := t.readProperties(s, v); err != nil {
		return Identity{}, err
	}
	if purpose == ForList {
		s.Name = "any" // the mappings that name one resource also say where the rest are
	}
	if err := t.readMappings(ctx, s, v); err != nil {
		return Identity{}, err
	}
	if purpose == ForList {
		delete(v, idKey)
	}
	if err := t.applyExpressions(ctx, s, v); err != nil {
		return Identity{}, err
	}
	return t.identityOf(v), t.checkValues(v, purpose)
}

func (t *Type) defaults(s Subject, purpose Purpose) values {
	v := values{}
	for _, slot := range t.address.slots {
		switch slot.key {
		case projectKey, parentIDKey:
			v[slot.key] = s.Project
		case parentTypeKey:
			v[slot.key] = projectsKind
		case locationKey:
			v[slot.key] = s.Location
		case idKey:
			if t.namedBySubject(s, purpose) {
				v[slot.key] = s.Name
			} else if slot.kind == projectsKind && t.action != nil && !t.action.deletes() && !t.createsAsAction() {
				v[slot.key] = s.Project
			}
		}
	}
	return v
}

// namedBySubject reports whether the subject's name is the id. In a deployment it is only a label for what
// the server names, and never the target of a grant or of an action that deletes.
func (t *Type) namedBySubject(s Subject, purpose Purpose) bool {
	creates := purpose == ForCreate && t.action == nil || t.createsAsAction()
	switch {
	case t.kind == Grant:
		return false
	case creates:
		return !t.naming.server
	case s.Deployment == "":
		return true
	case t.action != nil:
		return !t.action.deletes() && t.address.slot(idKey).kind != projectsKind
	}
	return !t.naming.server
}

func (t *Type) readProperties(s Subject, v values) error {
	properties := t.unwrapped(s.Properties)
	if name := scalarText(properties["name"]); t.nameIsID() && name != "" && !strings.Contains(name, "/") && !t.isNameALabel(name) {
		v[idKey] = name
	}
	for _, slot := range t.address.slots {
		for _, source := range slot.sources {
			if text := textAt(properties, source); text != "" {
				t.assign(v, slot, text)
				break
			}
		}
	}
	for _, parent := range []string{scalarText(properties["parent"]), s.Parent} {
		if err := t.readParent(v, parent); err != nil {
			return err
		}
	}
	return t.readFullNames(properties, v)
}

// nameIsID reports whether a `name` property can mean the resource, and not a display name.
func (t *Type) nameIsID() bool {
	if t.action != nil && !t.createsAsAction() {
		return !t.action.request.Has("name")
	}
	return t.kind != Grant && (t.naming.fullName || t.naming.field == "name" || !t.isWritable("name"))
}

// isNameALabel reports whether a short `name` is to be ignored, because the server chooses the id.
func (t *Type) isNameALabel(name string) bool {
	return t.naming.server && (t.action == nil || t.createsAsAction()) && !isUnknown(name)
}

// assign sets one slot from a short value, or several from a name or link that ends with it.
func (t *Type) assign(v values, s *slot, text string) {
	if strings.Contains(text, "/") {
		if read := t.address.read(text); read[s.key] != "" {
			maps.Copy(v, read)
			return
		}
	}
	v[s.key] = text
	if isUnknown(text) { // it may turn out to be a whole name
		for _, above := range t.address.slots[:slices.Index(t.address.slots, s)] {
			v[above.key] = cmp.Or(v[above.key], text)
		}
	}
}

// parentSlots are the slots that a parent's name fills.
func (t *Type) parentSlots() []*slot {
	at := slices.IndexFunc(t.address.slots, func(s *slot) bool { return s.key == idKey })
	return t.address.slots[:max(0, at)]
}

func (t *Type) readParent(v values, parent string) error {
	slots := t.parentSlots()
	if parent == "" || len(slots) == 0 {
		return nil // with no slots above the id, the parent is an ordinary parameter or field
	}
	read := t.address.read(strings.TrimSuffix(parent, "/"))
	nearest := slots[len(slots)-1]
	switch {
	case strings.Contains(parent, "/") && len(read) > 0 && (read[idKey] == "" || t.action != nil):
		maps.Copy(v, read)
	case isUnknown(parent):
		for _, s := range slots {
			v[s.key] = parent
		}
	case !strings.Contains(parent, "/") && nearest.isPart():
		v[nearest.key] = parent
	case !t.bodySchema().Has("parent"):
		return Invalid("the parent %q does not fit %s, whose resources are named %s", parent, t.Name(), t.address.template)
	}
	return nil
}

// readFullNames reads the properties that hold a whole name: `name`, and those named after a path parameter.
func (t *Type) readFullNames(properties map[string]any, v values) error {
	var names []string
	if m := cmp.Or(t.action, t.verbs[Get]); m != nil && t.kind != Grant {
		names = filter(slices.Sorted(maps.Keys(m.paths)), func(name string) bool {
			return strings.Contains(m.paths[name], "/") && name != "parent" && !t.bodySchema().Has(name)
		})
	}
	if t.nameIsID() && t.naming.field != "name" || t.naming.fullName {
		names = append(names, "name")
	}
	for _, name := range names {
		text := scalarText(properties[name])
		if t.action != nil && isUnknown(text) {
			for _, s := range t.parentSlots() { // the reference may turn out to be a whole name
				v[s.key] = cmp.Or(v[s.key], text)
			}
		}
		if !strings.Contains(text, "/") {
			continue
		}
		read := t.address.read(text)
		switch {
		case len(read) > 0:
			maps.Copy(v, read)
		case isUnknown(text) || t.address.wild:
			v[idKey] = text
		default:
			return Invalid("the %s %q does not fit %s, whose resources are named %s", name, text, t.Name(), t.address.template)
		}
	}
	return nil
}

// readMappings parses the identity out of the paths that a user's mappings build.
func (t *Type) readMappings(ctx context.Context, s Subject, v values) error {
	if len(t.rules.authored) == 0 {
		return nil
	}
	methods := []*Method{t.verbs[Create], t.verbs[Get]}
	if t.action != nil {
		methods = []*Method{t.action}
	}
	for _, m := range methods {
		if m == nil {
			continue
		}
		mapped := newMappedRequest(nil)
		if err := mapping.Apply(ctx, t.authoredFor(m), t.input(s, v, nil), mapped); err != nil {
			if holdsUnknown(s.Properties) {
				v[idKey] = unknownText()
				return nil
			}
			return Invalid("%v", err)
		}
		if err := m.readMapped(mapped, v); err != nil {
			return err
		}
	}
	return nil
}

func (m *Method) readMapped(mapped *mapping.Request, v values) error {
	t := m.owner
	if id := t.address.slot(idKey); m.isCreate() && id != nil {
		body := m.unwrap(mapped.Body)
		chosen := cmp.Or(mapped.Query.Get(t.naming.parameter), scalarText(body[t.naming.parameter]))
		if t.naming.field != "" {
			chosen = cmp.Or(chosen, textAt(body, t.naming.field))
		}
		if chosen != "" {
			t.assign(v, id, chosen)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(mapped.Path)) {
		template, text := m.paths[name], mapped.Path[name]
		if t.address.wild {
			template = strings.Replace(template, "{"+idKey+"}", "{+"+idKey+"}", 1)
		}
		read := matchTemplate(template, text)
		switch {
		case read != nil || template == "":
			maps.Copy(v, read)
		case isUnknown(text):
			fill(m.paths[name], func(key string) string { v[key] = text; return "" })
		default:
			return Invalid("the mapping for %q of %s gives %q, which does not fit %s", name, m.Id, text, m.paths[name])
		}
	}
	return nil
}

// applyExpressions lets a provider file have the last word on the location and the id.
func (t *Type) applyExpressions(ctx context.Context, s Subject, v values) error {
	if t.rules.location == nil && t.rules.id == nil {
		return nil
	}
	expressions := map[string]*mapping.Expression{locationKey: t.rules.location, idKey: t.rules.id}
	for _, key := range []string{locationKey, idKey} {
		if isUnknown(v[key]) {
			continue
		}
		result, err := evaluate(ctx, expressions[key], t.input(s, v, nil))
		if err != nil {
			return Invalid("the %s of a resource of %s: %v", key, t.Name(), err)
		}
		v[key] = cmp.Or(scalarText(result), v[key])
	}
	return nil
}

// input is what mappings see.
func (t *Type) input(s Subject, v values, self map[string]any) mapping.Input {
	identity := make(map[string]any, len(v))
	for key, value := range v {
		if value != "" {
			identity[key] = value
		}
	}
	resource := map[string]any{"name": s.Name, "properties": s.Properties}
	if s.Parent != "" && s.Properties["parent"] == nil {
		resource["properties"] = union(s.Properties, map[string]any{"parent": s.Parent})
	}
	if self != nil {
		resource["self"] = self
	}
	in := mapping.Input{"project": s.Project, "location": identity[locationKey], "identity": identity, "resource": resource}
	if s.Deployment != "" {
		in["deployment"] = map[string]any{"name": s.Deployment}
	}
	return in
}
