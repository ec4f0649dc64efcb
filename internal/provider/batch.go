package provider

import (
	"context"
	"slices"
	"strings"
)

// Batch says how many resources of one parent are changed in one call, which makes all of its changes or none.
type Batch struct {
	// Method is an id. Its request has a list of resources to add, and a list of those to delete as they now are.
	Method    string `json:"method"`
	Additions string `json:"additions"`
	Deletions string `json:"deletions"`
	// MaxItems bounds each list, and is the size of a page when the resources are read. MaxBytes bounds the
	// Measured fields of both lists together. Zero is no limit.
	MaxItems int      `json:"maxItems,omitempty"`
	MaxBytes int      `json:"maxBytes,omitempty"`
	Measured []string `json:"measured,omitempty"`
	// Together is a field. Changes to resources that agree in it are never split between calls.
	Together string `json:"together,omitempty"`
	// IgnoreCase says that a list may spell a resource's name in another case than it was given.
	IgnoreCase bool `json:"ignoreCase,omitempty"`
}

func (c *ruleCompiler) checkBatch(path string, b *Batch) {
	switch {
	case b == nil || b.Method == "":
	case b.Additions == "" || b.Deletions == "" || b.Additions == b.Deletions:
		c.report(path, "needs additions and deletions, which name two lists of the method's request")
	case b.MaxItems < 0 || b.MaxBytes < 0:
		c.report(path, "has a limit below zero")
	}
}

// Batch returns nil unless the type's resources can be listed, and changed in batches.
func (t *Type) Batch() *Batch {
	if orZero(t.rules.Batch).Method == "" || !t.Can(List) {
		return nil
	}
	return t.rules.Batch
}

// SizeOf is at least what a resource counts against MaxBytes.
func (b *Batch) SizeOf(body map[string]any) (size int) {
	for _, field := range b.Measured {
		if body[field] != nil {
			size += len(encode(body[field]))
		}
	}
	return size
}

// GroupOf is equal for resources whose changes must share a call, and empty for one that is free.
func (b *Batch) GroupOf(body map[string]any) string { return b.Fold(scalarText(body[b.Together])) }

// Fold makes two spellings of a name equal.
func (b *Batch) Fold(name string) string {
	if b.IgnoreCase {
		return strings.ToLower(name)
	}
	return name
}

// ListHolding returns the identity of the list that has a resource: its own, without the parts that the list's path lacks.
func (t *Type) ListHolding(id Identity) Identity {
	v := t.valuesOf(id)
	for _, s := range t.address.slots {
		if (s.isPart() || s.key == idKey) && !t.verbs[List].inPath(s.key) {
			delete(v, s.key)
		}
	}
	return t.identityOf(v)
}

// BatchRequest deletes and adds resources of the list that holds the subject.
func (t *Type) BatchRequest(ctx context.Context, s Subject, deletions, additions []map[string]any) (*Request, error) {
	b := t.Batch()
	m := t.MethodByID(b.Method)
	if m == nil || slices.ContainsFunc([]string{b.Additions, b.Deletions}, func(list string) bool { return !m.request.Has(list) }) {
		return nil, Invalid("the batch of %s needs a method %q that takes %s and %s, which the API's description does not have",
			t.Name(), b.Method, b.Additions, b.Deletions)
	}
	d := m.draft(s, nil)
	if err := d.apply(ctx, nil, nil); err != nil {
		return nil, err
	}
	d.Body = map[string]any{} // the mappings for a body are in each addition already
	if len(deletions) > 0 {
		d.Body[b.Deletions] = deletions
	}
	if len(additions) > 0 {
		d.Body[b.Additions] = additions
	}
	return d.finish()
}
