package crud

import (
	"context"
	"fmt"
	"net/http"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/upstream"
	"github.com/dm-gateway/gateway/internal/value"
)

// RequireProject refuses a live resource that is in another project than the one that r would be created in,
// with an error of the kind AlreadyExists. Only a type whose names are global, such as a bucket, can have one.
func (c *Client) RequireProject(ctx context.Context, r Resource, live *Object) error {
	if r.Type.Kind() != provider.Resource || r.isBundle() || r.Type.ReadsByList() || !r.Type.Can(provider.Create) {
		return nil
	}
	r.Identity = live.Identity
	read, err := r.Type.GetRequest(ctx, r.subject())
	if err != nil {
		return err
	}
	owner := c.catalog.ReachOf(read.URL)
	if owner.OwnerURL != withoutQuery(read.URL) {
		return nil
	}
	create, err := r.Type.CreateRequest(ctx, r.subject(), WriteOptions{})
	if err != nil {
		return err
	}
	declared := c.catalog.ReachOf(create.URL).Project
	actual, _ := document.ScalarText(live.Body[owner.OwnerField])
	if value.IsPlaceholder(declared) || actual != "" && actual == declared {
		return nil
	}
	number, err := c.ProjectNumber(ctx, declared)
	if isNotFound(err) {
		return provider.Invalid("%s exists, but the project %s that it is declared in does not", live.Identity, declared)
	}
	if err != nil {
		return fmt.Errorf("cannot tell whether %s is in project %s: %w", live.Identity, declared, err)
	}
	if actual != "" && actual == number {
		return nil
	}
	return &upstream.Error{
		Kind: upstream.AlreadyExists, Status: http.StatusConflict, Code: "ALREADY_EXISTS",
		Message: fmt.Sprintf("%s already exists, and is not in project %s", live.Identity, declared),
		Hint:    "All projects share these names, so choose another.",
	}
}
