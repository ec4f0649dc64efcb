package sandbox

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
)

func updateResource(c *call) (any, error) {
	sent := c.sentResource()
	// Where nothing creates a resource, writing it does.
	if c.lookup(c.path) == nil && (c.parameter("allowMissing") == "true" || c.route.sibling("create", "insert") == nil) {
		return c.create(sent)
	}
	r, err := c.find(c.path)
	if err != nil {
		return nil, err
	}
	if err := c.checkVersion(sent, r.Body); err != nil {
		return nil, err
	}
	next, err := c.updated(r.Body, sent)
	if err != nil {
		return nil, err
	}
	return c.replace(r, next)
}

// updateInCollection serves an update that is sent to the collection, with the id in the query or the body.
func updateInCollection(c *call) (any, error) {
	id := cmp.Or(c.query.Get(strings.TrimSuffix(lastSegment(c.path), "s")), text(c.body, "name"))
	return updateResource(c.at(c.path + "/" + oneSegment(id)))
}

func (c *call) mask() string { return cmp.Or(c.parameter("updateMask"), c.parameter("fieldMask")) }

// updated returns a body with the request's changes in it.
func (c *call) updated(old, sent object) (object, error) {
	if err := c.route.facts.checkMask(c.mask()); err != nil {
		return nil, err
	}
	switch mask := c.mask(); {
	case mask == "" && c.route.kind.maskRequired:
		return nil, invalid("The update_mask must be set, and must contain a non-empty paths list.")
	case mask == "*" || mask == "" && c.route.HttpMethod == http.MethodPut:
		return sent, nil
	case mask != "":
		return masked(old, sent, mask, c.resourceSchema())
	case c.api.legacy:
		return mergePatch(old, sent), nil
	}
	return mergePatch(old, c.settable(sent, c.resourceSchema())), nil
}

// replace stores a new body for the resource at c.path.
func (c *call) replace(r *record, next object) (any, error) {
	body, err := c.completed(c.route.facts.keepCreateOnly(next, r.Body), r.Body)
	if err != nil {
		return nil, err
	}
	if err := c.route.facts.checkUpdate(body, r.Body, c.resourceSchema()); err != nil {
		return nil, err
	}
	c.save(r, body)
	return c.conclude(effect{}, body)
}

// save stores a finished body for the resource at c.path.
func (c *call) save(r *record, body object) {
	if !c.validateOnly() {
		c.store.put(c.path, r.edited(func(r *record) { r.Body = body }))
	}
}

// checkVersion refuses a write whose etag or fingerprint is not the resource's.
func (c *call) checkVersion(sent, current object) error {
	// The older APIs ignore an etag in the body.
	etag := cmp.Or(c.request.Header.Get("If-Match"), c.query.Get("etag"))
	if !c.api.legacy {
		etag = cmp.Or(etag, text(sent, "etag"))
	}
	differs := func(given, field string) bool {
		return given != "" && given != "*" && current[field] != nil && strings.Trim(given, `"`) != strings.Trim(text(current, field), `"`)
	}
	if !differs(etag, "etag") && !differs(text(sent, "fingerprint"), "fingerprint") &&
		!differs(c.query.Get("ifMetagenerationMatch"), "metageneration") {
		return nil
	}
	if c.api.stale != nil {
		return c.api.stale(c, c.path)
	}
	return failure(codeAborted, "The etag of '%s' does not match: the resource was changed meanwhile.", c.path)
}

// masked copies the fields that a mask names from sent to a copy of old; those that sent lacks are cleared.
func masked(old, sent object, mask string, schema *discovery.Field) (object, error) {
	result := clone(old)
	for path := range strings.SplitSeq(mask, ",") {
		keys, ok := maskKeys(strings.TrimSpace(path), schema)
		if !ok {
			return nil, invalid("Invalid update mask: %q is not a field path of the resource.", path)
		}
		assign(result, cloneValue(at(sent, keys...)), keys...)
	}
	return result, nil
}

// maskKeys splits a mask's path. A map's key may be in backticks; a list's elements cannot be named.
func maskKeys(path string, schema *discovery.Field) (keys []string, ok bool) {
	for more := true; more; {
		var key string
		if quoted, isQuoted := strings.CutPrefix(path, "`"); isQuoted {
			key, path, _ = strings.Cut(quoted, "`")
			path, more = strings.CutPrefix(path, ".")
		} else {
			key, path, more = strings.Cut(path, ".")
		}
		if !schema.Open() {
			key = camelCase(key)
		}
		if schema = schema.Child(key); schema == nil {
			return nil, false
		}
		keys = append(keys, key)
	}
	return keys, true
}

// mergePatch is RFC 7396.
func mergePatch(old, patch object) object {
	result := with(old, patch)
	for key, value := range patch {
		if nested, ok := value.(object); ok {
			result[key] = mergePatch(child(old, key), nested)
		}
	}
	return result
}
