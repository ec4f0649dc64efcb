package crud

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/fault"
)

// A bundle is one declaration that stands for a list of resources, as Deployment Manager's record sets do with
// `records`. Each member is an item of the list laid over the other properties.

// IsBundle reports whether r stands for a list of resources.
func (r Resource) IsBundle() bool {
	return r.Type.Traits().Each() != "" && r.Properties[r.Type.Traits().Each()] != nil
}

// A Member is one resource of a bundle, located.
type Member struct {
	Resource
	// Key is that of its identity.
	Key string
	// Body is its item in the list.
	Body map[string]any
}

func (r Resource) withItem(item map[string]any) Resource {
	r.Properties = maps.Clone(r.Properties)
	r.Identity = address.Identity{}
	r.Applied = nil
	delete(r.Properties, r.Type.Traits().Each())
	maps.Copy(r.Properties, item)
	return r
}

// Members returns the resources that a body's list stands for.
func (r Resource) Members(ctx context.Context, body map[string]any) ([]Member, error) {
	items, _ := body[r.Type.Traits().Each()].([]any)
	members := make([]Member, len(items))
	listed := make(map[string]bool, len(items))
	for i, item := range items {
		fields, _ := item.(map[string]any)
		located, err := r.withItem(fields).Located(ctx, address.ForExisting)
		if err != nil {
			return nil, err
		}
		m := Member{Resource: located, Key: located.Identity.Key(), Body: fields}
		if listed[m.Key] && m.Identity.Known() {
			return nil, fault.Invalid("%s lists %s twice", r.Type.Traits().Each(), m.Identity)
		}
		listed[m.Key] = true
		members[i] = m
	}
	return members, nil
}

// MemberKeys returns the keys of the identities that a body of the bundle lists.
func (r Resource) MemberKeys(ctx context.Context, body map[string]any) (keys []string, err error) {
	members, err := r.Members(ctx, body)
	for _, m := range members {
		keys = append(keys, m.Key)
	}
	return keys, err
}

// AllMembers returns the present members, and then those that were applied and are no longer listed.
func (r Resource) AllMembers(ctx context.Context) ([]Member, error) {
	members, err := r.Members(ctx, r.Properties)
	if err != nil {
		return nil, err
	}
	applied, err := r.Members(ctx, r.Applied)
	present := ByKey(members)
	return append(members, slices.DeleteFunc(applied, func(m Member) bool { return present[m.Key] != nil })...), err
}

// ByKey indexes members by their keys.
func ByKey(members []Member) map[string]*Member {
	found := make(map[string]*Member, len(members))
	for i := range members {
		found[members[i].Key] = &members[i]
	}
	return found
}

// locatedBundle gives the bundle an identity beside its members', which no edit of the list changes.
func (r Resource) locatedBundle(ctx context.Context) (Resource, error) {
	if r.Identity.Known() {
		return r, nil
	}
	id, err := r.Type.Locator().Locate(ctx, r.withItem(nil).Subject(), address.ForList)
	id.Collection, id.ID = id.Collection+"."+r.Type.Traits().Each(), r.Deployment+"/"+r.Name
	// The name lies within the members' parent, and encloses no member, since others share the collection.
	collection, _, _ := strings.Cut(id.Name, "/{")
	id.Name = collection + "#" + r.Name
	r.Identity = id
	return r, err
}

// Declared is the member as it stands in the bundle's body: its own body, and the fields that tell it from the others.
func (m Member) Declared(ctx context.Context) (map[string]any, error) {
	body, err := m.Type.Properties().Desired(ctx, m.Subject())
	if err != nil {
		return nil, err
	}
	item, field := maps.Clone(body), m.Type.Field()
	for name, value := range m.Properties {
		if item[name] == nil && field.Has(name) && !field.Child(name).OutputOnly() {
			item[name] = value
		}
	}
	return item, nil
}

func (r Resource) declareBundle(ctx context.Context) (body map[string]any, ids []address.Identity, err error) {
	if _, isList := r.Properties[r.Type.Traits().Each()].([]any); !isList {
		return map[string]any{r.Type.Traits().Each(): r.Properties[r.Type.Traits().Each()]}, nil, nil // a reference
	}
	members, err := r.Members(ctx, r.Properties)
	items := []any{}
	for _, m := range members {
		item, err := m.Declared(ctx)
		if err != nil {
			return nil, nil, err
		}
		items, ids = append(items, item), append(ids, m.Identity)
	}
	return map[string]any{r.Type.Traits().Each(): items}, ids, err
}

// List addresses the list that holds the member.
func (m Member) List() Resource {
	list := m.Resource
	list.Identity = m.Type.Listing().ListHolding(m.Identity)
	return list
}

// BundleOf is the bundle as a read shows it, given its live members.
func (r Resource) BundleOf(members []Member) *Object {
	items := make([]any, len(members))
	for i, m := range members {
		items[i] = m.Body
	}
	return &Object{Identity: r.Identity, Body: map[string]any{r.Type.Traits().Each(): items}, State: Ready}
}
