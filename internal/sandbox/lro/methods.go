package lro

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

const longestWait = 2 * time.Minute

// Handler returns the handler for a method of an API's operations, or nil for any other.
func Handler(r *api.Route) api.Handler {
	if !strings.HasSuffix(strings.ToLower(r.Collection.Name), "operations") || r.Sibling("create") != nil {
		return nil
	}
	switch r.Name {
	case "get":
		return getOperation
	case "wait":
		return waitOperation
	case "list":
		return listOperations
	}
	return func(*api.Call) (any, error) { return obj.Map{}, nil }
}

func findOperation(c *api.Call, path string) (*store.Operation, error) {
	r := c.Store.Get(path)
	if r == nil || r.Operation == nil || r.Operation.Region != "" && r.Operation.Region != c.Region {
		return nil, apierr.New(apierr.NotFound, "The operation '%s' was not found", respath.Unescape(path))
	}
	return r.Operation, nil
}

func operationAnswer(c *api.Call, op *store.Operation) obj.Map {
	if c.API.ViewOperation != nil {
		return c.API.ViewOperation(c, op)
	}
	return op.Answer
}

func getOperation(c *api.Call) (any, error) {
	op, err := findOperation(c, c.Path)
	if err != nil {
		return nil, err
	}
	return operationAnswer(c, op), nil
}

func waitOperation(c *api.Call) (any, error) {
	op, err := findOperation(c, c.Target())
	if err != nil {
		return nil, err
	}
	if c.WaitUntil.IsZero() {
		timeout, _ := time.ParseDuration(obj.Text(c.Body, "timeout")) // absent, it is zero
		c.WaitUntil = c.Now.Add(min(cmp.Or(timeout, longestWait), longestWait))
	}
	if !op.Done && c.Now.Before(c.WaitUntil) {
		return nil, &api.NotYet{Until: slices.MinFunc([]time.Time{op.Due, c.WaitUntil}, time.Time.Compare)}
	}
	return operationAnswer(c, op), nil
}

func listOperations(c *api.Call) (any, error) {
	return c.Page(c.Store.Operations(c.Path), func(r *store.Record) obj.Map { return operationAnswer(c, r.Operation) })
}
