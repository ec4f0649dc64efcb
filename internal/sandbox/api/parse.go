package api

import (
	"bytes"
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fields"
	"github.com/dm-gateway/gateway/internal/sandbox/ident"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
)

// Parse checks the query and the body against the method's description.
func (c *Call) Parse() error {
	if err := c.parseQuery(); err != nil {
		return err
	}
	schema := c.RequestSchema()
	if schema == nil {
		return nil
	}
	var body obj.Map
	if len(bytes.TrimSpace(c.RawBody)) > 0 {
		if err := obj.Decode(c.RawBody, &body); err != nil {
			return apierr.Invalid("Invalid JSON payload received. %v.", err).WithReason("parseError")
		}
	}
	checked, err := fields.Conformer{Lenient: c.API.Legacy}.Object(body, schema, "")
	c.Body = checked
	return err
}

func (c *Call) parseQuery() error {
	for name, values := range c.Query {
		known := ident.CamelCase(name)
		_, standard := c.API.Doc.Parameters[name]
		first, _, _ := strings.Cut(known, ".")
		switch {
		case standard || strings.HasPrefix(name, "$"):
		case c.Route.Takes(known) || c.RequestSchema().Has(first):
			c.Query[known] = values
		case !c.API.Legacy && !c.Route.Takes(name):
			return apierr.Invalid("Invalid JSON payload received. Unknown name %q: Cannot bind query parameter. "+
				"Field '%s' could not be found in request message.", name, name)
		}
	}
	for _, name := range c.Route.required {
		if !c.Query.Has(name) {
			return apierr.Invalid("Required parameter: %s", name).WithReason("required")
		}
	}
	return nil
}
