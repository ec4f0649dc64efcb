package sandbox

import (
	"slices"
	"strings"
)

// A private services connection has no name. It is kept under its service and the network that it serves.

func peeringBehaviour() *behaviour {
	return &behaviour{methods: map[string]handler{
		"connections.create":           createConnection,
		"connections.patch":            patchConnection,
		"connections.list":             listConnections,
		"connections.deleteConnection": deleteConnection,
	}}
}

// atConnection returns the call for the connection of a network, and that connection if there is one.
func (c *call) atConnection(network string) (*call, object, error) {
	if parts := strings.Split(network, "/"); len(parts) != 5 || parts[0] != "projects" || parts[2]+"/"+parts[3] != "global/networks" {
		return nil, nil, invalid("The network %q must have the form projects/{project}/global/networks/{network}.", network)
	}
	c = c.at("services/" + segmentAfter(c.path, "services") + "/connections/" + oneSegment(c.store.withProjectID(network)))
	if r := c.lookup(c.path); r != nil {
		return c, r.Body, nil
	}
	return c, nil, nil
}

func (c *call) saveConnection() (any, error) {
	if len(list(c.body, "reservedPeeringRanges")) == 0 {
		return nil, invalid("A connection needs at least one reserved peering range.")
	}
	service := segmentAfter(c.path, "services")
	body := object{
		"network": c.store.withProjectNumber(plainPath(lastSegment(c.path))), "reservedPeeringRanges": c.body["reservedPeeringRanges"],
		"service": "services/" + service, "peering": strings.ReplaceAll(service, ".", "-"),
	}
	c.save(nil, body)
	return c.conclude(effect{}, body)
}

// dropsRange reports whether the request leaves out a range that the connection has.
func (c *call) dropsRange(connection object) bool {
	return slices.ContainsFunc(list(connection, "reservedPeeringRanges"), func(name any) bool {
		return !slices.Contains(list(c.body, "reservedPeeringRanges"), name)
	})
}

func createConnection(c *call) (any, error) {
	c, existing, err := c.atConnection(text(c.body, "network"))
	if err != nil {
		return nil, err
	}
	ranges := list(existing, "reservedPeeringRanges")
	if existing != nil && (c.dropsRange(existing) || len(ranges) != len(list(c.body, "reservedPeeringRanges"))) {
		return nil, failure(codePrecondition, "Cannot modify allocated ranges in CreateConnection. Please use UpdateConnection. Existing allocated IP ranges: %v", ranges)
	}
	return c.saveConnection()
}

func patchConnection(c *call) (any, error) {
	c, existing, err := c.atConnection(text(c.body, "network"))
	switch {
	case err != nil:
		return nil, err
	case !slices.Contains([]string{"", "*", "reservedPeeringRanges"}, camelCase(c.mask())):
		return nil, invalid("The update mask may name only reservedPeeringRanges.")
	case c.dropsRange(existing) && c.query.Get("force") != "true":
		return nil, failure(codePrecondition, "An allocated range can be removed from a connection only if force is set.")
	}
	return c.saveConnection()
}

func listConnections(c *call) (any, error) {
	_, existing, err := c.atConnection(c.query.Get("network"))
	if err != nil || existing == nil {
		return object{}, err
	}
	return object{"connections": []any{existing}}, nil
}

func deleteConnection(c *call) (any, error) {
	c, existing, err := c.atConnection(text(c.body, "consumerNetwork"))
	if err != nil {
		return nil, err
	}
	network := plainPath(lastSegment(c.path))
	if existing == nil {
		return nil, failure(codeNotFound, "The network %s has no connection.", network)
	}
	for _, instance := range c.store.of("sqladmin" + googleDomain).bodies("projects/-/instances") {
		if strings.HasSuffix(text(instance, "settings", "ipConfiguration", "privateNetwork"), network) {
			return nil, failure(codePrecondition, "Failed to delete connection; Producer services (e.g. CloudSQL, Cloud Memstore, etc.) are still using this connection.")
		}
	}
	return c.conclude(effect{Remove: true}, nil)
}
