package crud

import (
	"context"
	"maps"
	"slices"

	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/fault"
)

// A bundle is one declaration that stands for a list of resources, as Deployment Manager's record sets do with
// `records`. Each member is an item of the list laid over the other properties.

func (r Resource) isBundle() bool {
	return r.Type.Traits().Each() != "" && r.Properties[r.Type.Traits().Each()] != nil
}

// A member is one resource of a bundle, located.
type member struct {
	Resource
	key string
	// body is its item in the list.
	body map[string]any
}

func (r Resource) withItem(item map[string]any) Resource {
	r.Properties = maps.Clone(r.Properties)
	r.Identity = address.Identity{}
	r.Applied = nil
	delete(r.Properties, r.Type.Traits().Each())
	maps.Copy(r.Properties, item)
	return r
}

// members returns the resources that a body's list stands for.
func (r Resource) members(ctx context.Context, body map[string]any) ([]member, error) {
	items, _ := body[r.Type.Traits().Each()].([]any)
	members := make([]member, len(items))
	listed := make(map[string]bool, len(items))
	for i, item := range items {
		fields, _ := item.(map[string]any)
		located, err := r.withItem(fields).located(ctx, address.ForExisting)
		if err != nil {
			return nil, err
		}
		m := member{Resource: located, key: located.Identity.Key(), body: fields}
		if listed[m.key] && m.Identity.Known() {
			return nil, fault.Invalid("%s lists %s twice", r.Type.Traits().Each(), m.Identity)
		}
		listed[m.key] = true
		members[i] = m
	}
	return members, nil
}

// MemberKeys returns the keys of the identities that a body of the bundle lists.
func (r Resource) MemberKeys(ctx context.Context, body map[string]any) (keys []string, err error) {
	members, err := r.members(ctx, body)
	for _, m := range members {
		keys = append(keys, m.key)
	}
	return keys, err
}

// allMembers returns the present members, and then those that were applied and are no longer listed.
func (r Resource) allMembers(ctx context.Context) ([]member, error) {
	members, err := r.members(ctx, r.Properties)
	if err != nil {
		return nil, err
	}
	applied, err := r.members(ctx, r.Applied)
	present := byKey(members)
	return append(members, slices.DeleteFunc(applied, func(m member) bool { return present[m.key] != nil })...), err
}

func byKey(members []member) map[string]*member {
	found := make(map[string]*member, len(members))
	for i := range members {
		found[members[i].key] = &members[i]
	}
	return found
}

// locatedBundle gives the bundle an identity beside its members', which no edit of the list changes.
func (r Resource) locatedBundle(ctx context.Context) (Resource, error) {
	if r.Identity.Known() {
		return r, nil
	}
	id, err := r.Type.Locator().Locate(ctx, r.withItem(nil).subject(), address.ForList)
	id.Collection, id.ID = id.Collection+"."+r.Type.Traits().Each(), r.Deployment+"/"+r.Name
	id.Name = r.Name
	r.Identity = id
	return r, err
}

// declared is the member as it stands in the bundle's body: its own body, and the fields that tell it from the others.
func (m member) declared(ctx context.Context) (map[string]any, error) {
	body, err := m.Type.Properties().Desired(ctx, m.subject())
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

func declareBundle(ctx context.Context, r Resource) (body map[string]any, ids []address.Identity, err error) {
	if _, isList := r.Properties[r.Type.Traits().Each()].([]any); !isList {
		return map[string]any{r.Type.Traits().Each(): r.Properties[r.Type.Traits().Each()]}, nil, nil // a reference
	}
	members, err := r.members(ctx, r.Properties)
	items := []any{}
	for _, m := range members {
		item, err := m.declared(ctx)
		if err != nil {
			return nil, nil, err
		}
		items, ids = append(items, item), append(ids, m.Identity)
	}
	return map[string]any{r.Type.Traits().Each(): items}, ids, err
}

// finish returns a function that awaits the result of a write.
func (c *Client) finish(ctx context.Context, r Resource) func(*Pending, error) (*Object, error) {
	return func(p *Pending, err error) (*Object, error) {
		if err != nil {
			return nil, err
		}
		return c.Await(ctx, r, p)
	}
}
