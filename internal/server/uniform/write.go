package uniform

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"mime"
	"strings"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/await"
	"github.com/dm-gateway/gateway/internal/crud/stateless"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/server/rest"
	"github.com/dm-gateway/gateway/internal/upstream"
)

func (s session) create(ctx context.Context, c *rest.Call, r crud.Resource) (any, error) {
	var body resourceView
	if err := c.Decode(&body); err != nil {
		return nil, err
	}
	r.Name, r.Properties, c.Audit.Target = body.Name, body.Properties, body.Name
	return s.write(ctx, c, r, func() (*await.Pending, error) { return s.crud.Stateless.Insert(ctx, r) })
}

func (s session) put(ctx context.Context, c *rest.Call, r crud.Resource) (any, error) {
	var body resourceView
	if err := c.Decode(&body); err != nil {
		return nil, err
	}
	if r.Properties = body.Properties; r.Properties == nil {
		return nil, rest.Invalid(`the body needs "properties", which replace the resource's`)
	}
	etag, err := precondition(c, r, body)
	if err != nil {
		return nil, err
	}
	return s.write(ctx, c, r, func() (*await.Pending, error) { return s.crud.Stateless.Put(ctx, r, etag) })
}

// precondition checks a body that may be a resource as it was read, and returns the etag to write under.
func precondition(c *rest.Call, r crud.Resource, body resourceView) (string, error) {
	if body.Name != "" && body.Name != r.Name {
		return "", rest.Invalid("the body names %q, but the URL names %q; nothing can be renamed", body.Name, r.Name)
	}
	return cmp.Or(c.Header.Get("If-Match"), body.ETag), nil
}

func (s session) patch(ctx context.Context, c *rest.Call, r crud.Resource) (any, error) {
	patch, err := c.ReadJSON()
	if err != nil {
		return nil, err
	}
	if parsed, problems := document.Parse("body", patch); problems != nil {
		return nil, problems
	} else if keysIn(parsed) > maxPatchKeys {
		return nil, rest.Invalid("the patch has more than the limit of %d keys; send the whole resource with PUT", maxPatchKeys)
	}
	format, around := stateless.MergePatch, resourceView{}
	if media, _, _ := mime.ParseMediaType(c.Header.Get("Content-Type")); media == "application/json-patch+json" {
		format = stateless.JSONPatch
		patch, err = operationsOnProperties(patch)
	} else {
		patch, err = mergeOnProperties(patch, &around)
	}
	if err != nil {
		return nil, err
	}
	etag, err := precondition(c, r, around)
	if err != nil {
		return nil, err
	}
	return s.write(ctx, c, r, func() (*await.Pending, error) { return s.crud.Stateless.Patch(ctx, r, format, patch, etag) })
}

// maxPatchKeys is needed because the patch library looks for each key among those before it.
const maxPatchKeys = 10_000

func keysIn(n *document.Node) int {
	count := len(n.Entries)
	for _, entry := range n.Entries {
		count += keysIn(entry.Value)
	}
	for _, item := range n.Items {
		count += keysIn(item)
	}
	return count
}

// mergeOnProperties returns the part of a merge patch that lies under "properties". With no such key,
// all of it is about the properties.
func mergeOnProperties(patch []byte, around *resourceView) ([]byte, error) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(patch, &fields) != nil || fields["properties"] == nil {
		return patch, nil // crud says what is wrong with one that is no object
	}
	return fields["properties"], document.Unmarshal("body", patch, around)
}

// operationsOnProperties takes the leading /properties off a JSON patch's pointers, where they have it.
func operationsOnProperties(patch []byte) ([]byte, error) {
	var operations []map[string]any
	if !bytes.Contains(patch, []byte("properties")) || document.DecodeJSON(patch, &operations) != nil {
		return patch, nil // crud says what is wrong with one that is no list
	}
	for _, operation := range operations {
		for _, key := range []string{"path", "from"} {
			if pointer, _ := operation[key].(string); strings.HasPrefix(pointer+"/", "/properties/") {
				operation[key] = strings.TrimPrefix(pointer, "/properties")
			}
		}
	}
	return json.Marshal(operations)
}

func (s session) delete(ctx context.Context, c *rest.Call, r crud.Resource) (any, error) {
	if err := c.NoBody(); err != nil {
		return nil, err
	}
	allowMissing, err := c.Flag("allowMissing", false)
	if err != nil {
		return nil, err
	}
	if err := s.admitDeletion(ctx, c, r); err != nil {
		return nil, err
	}
	answer, err := s.write(ctx, c, r, func() (*await.Pending, error) { return s.crud.Stateless.Remove(ctx, r, c.Header.Get("If-Match")) })
	// An operation that failed with "not found" may have missed something else.
	if allowMissing && upstream.KindOf(err) == upstream.NotFound && !errors.Is(err, crud.ErrFailed) {
		return struct{}{}, nil
	}
	return answer, err
}

func (s session) customVerb(ctx context.Context, c *rest.Call, r crud.Resource) (any, error) {
	if c.Header.Get("If-Match") != "" {
		return nil, rest.Invalid("If-Match is for PUT, PATCH and DELETE; a method that takes an etag takes it in the body")
	}
	name := c.Param("verb")
	switch binding.Verb(name) {
	case binding.GetPolicy:
		c.Audit.ReadOnly = true
		return s.getPolicy(ctx, c, r)
	case binding.SetPolicy:
		return s.setPolicy(ctx, c, r)
	case "modifyIamPolicy":
		return s.modifyPolicy(ctx, c, r)
	}
	if action, err := r.Type.ActionFor(name); err == nil && action.Binding().Deletes() {
		if err := s.admitDeletion(ctx, c, r); err != nil {
			return nil, err
		}
	}
	var request map[string]any
	if err := c.Decode(&request); err != nil {
		return nil, err
	}
	return s.write(ctx, c, r, func() (*await.Pending, error) { return s.crud.Stateless.Invoke(ctx, r, name, request) })
}
