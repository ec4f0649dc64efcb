package generic

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fields"
	"github.com/dm-gateway/gateway/internal/sandbox/lro"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

// Update serves a patch or update of the resource at c.Path.
func Update(c *api.Call) (any, error) {
	sent := c.SentResource()
	// Where nothing creates a resource, writing it does.
	if c.Lookup(c.Path) == nil && (c.Parameter("allowMissing") == "true" || c.Route.Sibling("create", "insert") == nil) {
		return CreateAt(c, sent)
	}
	r, err := c.Find(c.Path)
	if err != nil {
		return nil, err
	}
	if err := CheckVersion(c, sent, r.Body); err != nil {
		return nil, err
	}
	next, err := updated(c, r.Body, sent)
	if err != nil {
		return nil, err
	}
	return Replace(c, r, next)
}

// updateInCollection serves an update that is sent to the collection, with the id in the query or the body.
func updateInCollection(c *api.Call) (any, error) {
	id := cmp.Or(c.Query.Get(strings.TrimSuffix(respath.Last(c.Path), "s")), obj.Text(c.Body, "name"))
	return Update(c.At(c.Path + "/" + respath.Escape(id)))
}

// updated returns a body with the request's changes in it.
func updated(c *api.Call, old, sent obj.Map) (obj.Map, error) {
	if err := c.Route.Facts.CheckMask(c.Mask()); err != nil {
		return nil, err
	}
	switch mask := c.Mask(); {
	case mask == "" && c.Route.Kind.MaskRequired:
		return nil, apierr.Invalid("The update_mask must be set, and must contain a non-empty paths list.")
	case mask == "*" || mask == "" && c.Route.HttpMethod == http.MethodPut:
		return sent, nil
	case mask != "":
		return fields.Masked(old, sent, mask, c.ResourceSchema())
	case c.API.Legacy:
		return fields.MergePatch(old, sent), nil
	}
	return fields.MergePatch(old, Settable(c, sent, c.ResourceSchema())), nil
}

// Replace stores a new body for the resource at c.Path.
func Replace(c *api.Call, r *store.Record, next obj.Map) (any, error) {
	body, err := completed(c, c.Route.Facts.KeepCreateOnly(next, r.Body), r.Body)
	if err != nil {
		return nil, err
	}
	if err := c.Route.Facts.CheckUpdate(body, r.Body, c.ResourceSchema()); err != nil {
		return nil, err
	}
	c.Save(r, body)
	return lro.Conclude(c, store.Effect{}, body)
}

// CheckVersion refuses a write whose etag or fingerprint is not the resource's.
func CheckVersion(c *api.Call, sent, current obj.Map) error {
	// The older APIs ignore an etag in the body.
	etag := cmp.Or(c.Request.Header.Get("If-Match"), c.Query.Get("etag"))
	if !c.API.Legacy {
		etag = cmp.Or(etag, obj.Text(sent, "etag"))
	}
	differs := func(given, field string) bool {
		return given != "" && given != "*" && current[field] != nil && strings.Trim(given, `"`) != strings.Trim(obj.Text(current, field), `"`)
	}
	if !differs(etag, "etag") && !differs(obj.Text(sent, "fingerprint"), "fingerprint") &&
		!differs(c.Query.Get("ifMetagenerationMatch"), "metageneration") {
		return nil
	}
	if c.API.Stale != nil {
		return c.API.Stale(c, c.Path)
	}
	return apierr.New(apierr.Aborted, "The etag of '%s' does not match: the resource was changed meanwhile.", c.Path)
}
