// Package servicenetworking emulates private services connections. A connection has no name, so it is kept
// under its service and the network that it serves.
package servicenetworking

import (
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/ident"
	"github.com/dm-gateway/gateway/internal/sandbox/lro"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

// Behaviour is that of Service Networking.
func Behaviour() *api.Behaviour {
	return &api.Behaviour{Methods: map[string]api.Handler{
		"connections.create":           createConnection,
		"connections.patch":            patchConnection,
		"connections.list":             listConnections,
		"connections.deleteConnection": deleteConnection,
	}}
}

// atConnection returns the call for the connection of a network, and that connection if there is one.
func atConnection(c *api.Call, network string) (*api.Call, obj.Map, error) {
	if parts := strings.Split(network, "/"); len(parts) != 5 || parts[0] != "projects" || parts[2]+"/"+parts[3] != "global/networks" {
		return nil, nil, apierr.Invalid("The network %q must have the form projects/{project}/global/networks/{network}.", network)
	}
	c = c.At("services/" + respath.After(c.Path, "services") + "/connections/" + respath.Escape(c.Store.WithProjectID(network)))
	if r := c.Lookup(c.Path); r != nil {
		return c, r.Body, nil
	}
	return c, nil, nil
}

func saveConnection(c *api.Call) (any, error) {
	if len(obj.List(c.Body, "reservedPeeringRanges")) == 0 {
		return nil, apierr.Invalid("A connection needs at least one reserved peering range.")
	}
	service := respath.After(c.Path, "services")
	body := obj.Map{
		"network": c.Store.WithProjectNumber(respath.Unescape(respath.Last(c.Path))), "reservedPeeringRanges": c.Body["reservedPeeringRanges"],
		"service": "services/" + service, "peering": strings.ReplaceAll(service, ".", "-"),
	}
	c.Save(nil, body)
	return lro.Conclude(c, store.Effect{}, body)
}

// dropsRange reports whether the request leaves out a range that the connection has.
func dropsRange(c *api.Call, connection obj.Map) bool {
	return slices.ContainsFunc(obj.List(connection, "reservedPeeringRanges"), func(name any) bool {
		return !slices.Contains(obj.List(c.Body, "reservedPeeringRanges"), name)
	})
}

func createConnection(c *api.Call) (any, error) {
	c, existing, err := atConnection(c, obj.Text(c.Body, "network"))
	if err != nil {
		return nil, err
	}
	ranges := obj.List(existing, "reservedPeeringRanges")
	if existing != nil && (dropsRange(c, existing) || len(ranges) != len(obj.List(c.Body, "reservedPeeringRanges"))) {
		return nil, apierr.New(apierr.Precondition, "Cannot modify allocated ranges in CreateConnection. Please use UpdateConnection. Existing allocated IP ranges: %v", ranges)
	}
	return saveConnection(c)
}

func patchConnection(c *api.Call) (any, error) {
	c, existing, err := atConnection(c, obj.Text(c.Body, "network"))
	switch {
	case err != nil:
		return nil, err
	case !slices.Contains([]string{"", "*", "reservedPeeringRanges"}, ident.CamelCase(c.Mask())):
		return nil, apierr.Invalid("The update mask may name only reservedPeeringRanges.")
	case dropsRange(c, existing) && c.Query.Get("force") != "true":
		return nil, apierr.New(apierr.Precondition, "An allocated range can be removed from a connection only if force is set.")
	}
	return saveConnection(c)
}

func listConnections(c *api.Call) (any, error) {
	_, existing, err := atConnection(c, c.Query.Get("network"))
	if err != nil || existing == nil {
		return obj.Map{}, err
	}
	return obj.Map{"connections": []any{existing}}, nil
}

func deleteConnection(c *api.Call) (any, error) {
	c, existing, err := atConnection(c, obj.Text(c.Body, "consumerNetwork"))
	if err != nil {
		return nil, err
	}
	network := respath.Unescape(respath.Last(c.Path))
	if existing == nil {
		return nil, apierr.New(apierr.NotFound, "The network %s has no connection.", network)
	}
	for _, instance := range c.Store.Of("sqladmin" + api.Domain).Bodies("projects/-/instances") {
		if strings.HasSuffix(obj.Text(instance, "settings", "ipConfiguration", "privateNetwork"), network) {
			return nil, apierr.New(apierr.Precondition, "Failed to delete connection; Producer services (e.g. CloudSQL, Cloud Memstore, etc.) are still using this connection.")
		}
	}
	return lro.Conclude(c, store.Effect{Remove: true}, nil)
}
