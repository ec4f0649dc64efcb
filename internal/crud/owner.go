package crud

import (
	"context"
	"fmt"
	"net/http"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/provider/scope"
	"github.com/dm-gateway/gateway/internal/upstream"
	"github.com/dm-gateway/gateway/internal/value"
)

// HomeProject returns the project that a resource is declared in, if its name is global, as a bucket's is, and so
// does not tell. It also returns the field by which a live one tells. For any other resource both are empty.
func (c *Client) HomeProject(ctx context.Context, r Resource) (project, field string, err error) {
	if r.Type.Kind() != binding.Resource || r.isBundle() || r.Type.Binding().ReadsByList() || !r.Type.Can(binding.Create) {
		return "", "", nil
	}
	read, err := r.Type.Requests().Get(ctx, r.subject())
	if err != nil {
		return "", "", err
	}
	owner := scope.ReachOf(read.URL)
	if owner.OwnerURL != withoutQuery(read.URL) {
		return "", "", nil
	}
	create, err := r.Type.Properties().CreateRequest(ctx, r.subject(), WriteOptions{})
	if err != nil {
		return "", "", err
	}
	return scope.ReachOf(create.URL).Project, owner.OwnerField, nil
}

// RequireProject refuses a live resource that is in another project than its home, with an error of the kind AlreadyExists.
func (c *Client) RequireProject(ctx context.Context, r Resource, live *Object) error {
	r.Identity = live.Identity
	declared, field, err := c.HomeProject(ctx, r)
	if err != nil || field == "" {
		return err
	}
	actual, _ := document.ScalarText(live.Body[field])
	if value.IsPlaceholder(declared) || actual != "" && actual == declared {
		return nil
	}
	number, err := c.ProjectNumber(ctx, declared)
	if isNotFound(err) {
		return fault.Invalid("%s exists, but the project %s that it is declared in does not", live.Identity, declared)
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
