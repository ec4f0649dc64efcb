package crud

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
)

// A bundle is one declaration that stands for a list of resources, as Deployment Manager's record sets do with
// `records`. Each member is an item of the list laid over the other properties.

func (r Resource) isBundle() bool { return r.Type.Each() != "" && r.Properties[r.Type.Each()] != nil }

func (r Resource) member(item any) Resource {
	fields, _ := item.(map[string]any)
	r.Properties, r.Identity = maps.Clone(r.Properties), provider.Identity{}
	delete(r.Properties, r.Type.Each())
	maps.Copy(r.Properties, fields)
	return r
}

// members returns the located resources that a body's list stands for.
func (r Resource) members(ctx context.Context, body map[string]any) ([]Resource, error) {
	items, _ := body[r.Type.Each()].([]any)
	members := make([]Resource, len(items))
	for i, item := range items {
		var err error
		if members[i], err = r.member(item).located(ctx, provider.ForExisting); err != nil {
			return nil, err
		}
		if id := members[i].Identity; id.Known() && indexOf(members[:i], id) >= 0 {
			return nil, provider.Invalid("%s lists %s twice", r.Type.Each(), id)
		}
	}
	return members, nil
}

// allMembers returns the present members, and then those that were applied and are no longer listed.
func (r Resource) allMembers(ctx context.Context) ([]Resource, error) {
	members, err := r.members(ctx, r.Properties)
	if err != nil {
		return nil, err
	}
	applied, err := r.members(ctx, r.Applied)
	for _, m := range applied {
		if indexOf(members, m.Identity) < 0 {
			members = append(members, m)
		}
	}
	return members, err
}

func indexOf(members []Resource, id provider.Identity) int {
	return slices.IndexFunc(members, func(m Resource) bool { return m.Identity.Key() == id.Key() })
}

// locatedBundle gives the bundle an identity beside its members', which no edit of the list changes.
func (r Resource) locatedBundle(ctx context.Context) (Resource, error) {
	if r.Identity.Known() {
		return r, nil
	}
	id, err := r.Type.Locate(ctx, r.member(nil).subject(), provider.ForList)
	id.Collection, id.ID = id.Collection+"."+r.Type.Each(), r.Deployment+"/"+r.Name
	id.Name = r.Name
	r.Identity = id
	return r, err
}

// item is a member as it stands in the bundle's list: its body, and the fields that tell it from the others.
func (r Resource) item(body map[string]any) map[string]any {
	item := maps.Clone(body)
	for _, name := range r.Type.Field().Names() {
		if value, declared := r.Properties[name]; declared && item[name] == nil && !r.Type.Field().Child(name).OutputOnly() {
			item[name] = value
		}
	}
	return item
}

func declareBundle(ctx context.Context, r Resource) (body map[string]any, ids []provider.Identity, err error) {
	if _, isList := r.Properties[r.Type.Each()].([]any); !isList {
		return map[string]any{r.Type.Each(): r.Properties[r.Type.Each()]}, nil, nil // a reference
	}
	members, err := r.members(ctx, r.Properties)
	items := []any{}
	for _, m := range members {
		body, err := m.Type.Desired(ctx, m.subject())
		if err != nil {
			return nil, nil, err
		}
		items, ids = append(items, m.item(body)), append(ids, m.Identity)
	}
	return map[string]any{r.Type.Each(): items}, ids, err
}

// getBundle reads the members that exist. With none, the bundle does not.
func (c *Client) getBundle(ctx context.Context, r Resource) (*Object, error) {
	members, err := r.allMembers(ctx)
	if err != nil {
		return nil, err
	}
	items := []any{}
	for _, m := range members {
		object, err := c.Get(ctx, m)
		if err == nil {
			items = append(items, object.Body)
		} else if !isNotFound(err) {
			return nil, err
		}
	}
	if len(items) == 0 && len(members) > 0 {
		return nil, notFound(r)
	}
	return &Object{Identity: r.Identity, Body: map[string]any{r.Type.Each(): items}, State: Ready}, nil
}

// writeBundle turns the members of one body into those of another, and has finished when it returns.
func (c *Client) writeBundle(ctx context.Context, r Resource, from, to map[string]any, opts WriteOptions) (*Pending, error) {
	if opts.ValidateOnly {
		return nil, ErrNoValidation
	}
	old, err := r.members(ctx, from)
	if err != nil {
		return nil, err
	}
	wanted, err := r.members(ctx, to)
	if err != nil {
		return nil, err
	}
	// Deletions come first, since a new member may not be allowed beside an old one.
	if err := c.deleteMembers(ctx, old, wanted); err != nil {
		return nil, err
	}
	items := []any{}
	for _, m := range wanted {
		object, err := c.writeMember(ctx, m, old)
		if err != nil {
			return nil, err
		}
		items = append(items, object.Body)
	}
	return finished(&Object{Identity: r.Identity, Body: map[string]any{r.Type.Each(): items}, State: Ready}), nil
}

func (c *Client) deleteMembers(ctx context.Context, members, kept []Resource) error {
	for _, m := range members {
		if indexOf(kept, m.Identity) >= 0 || m.Spared != nil && m.Spared(m.Identity) {
			continue
		}
		if _, err := c.finish(ctx, m)(c.Delete(ctx, m, WriteOptions{})); err != nil && !isNotFound(err) {
			return err
		}
	}
	return nil
}

func (c *Client) writeMember(ctx context.Context, m Resource, old []Resource) (*Object, error) {
	at := indexOf(old, m.Identity)
	if at < 0 {
		return c.finish(ctx, m)(c.Create(ctx, m, WriteOptions{}))
	}
	live, err := c.Get(ctx, m)
	if err != nil || reflect.DeepEqual(old[at].Properties, m.Properties) {
		return live, err
	}
	desired, err := m.Type.Desired(ctx, m.subject())
	if err != nil {
		return nil, err
	}
	w := Write{Body: m.item(desired)}
	for _, name := range m.Type.Field().Names() {
		before, _ := json.Marshal(live.Body[name])
		after, _ := json.Marshal(w.Body[name])
		if string(before) != string(after) && !m.Type.Field().Child(name).OutputOnly() {
			w.Paths = append(w.Paths, document.Path{}.Field(name))
		}
	}
	return c.finish(ctx, m)(c.Update(ctx, m, live, w, WriteOptions{}))
}

func (c *Client) deleteBundle(ctx context.Context, r Resource, opts WriteOptions) (*Pending, error) {
	if opts.ValidateOnly {
		return nil, ErrNoValidation
	}
	members, err := r.allMembers(ctx)
	if err == nil {
		err = c.deleteMembers(ctx, members, nil)
	}
	if err != nil {
		return nil, err
	}
	return &Pending{Identity: r.Identity, Verb: provider.Delete, outcome: &outcome{}}, nil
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
