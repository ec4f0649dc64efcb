// Package lro starts long-running operations in each of Google's dialects, and serves the methods that poll them.
package lro

import (
	"github.com/google/uuid"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/fake"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

// Conclude answers a write to c.Path: with an operation that ends in the effect, if the method returns
// one, and else with the resource. The result is nil for a delete.
func Conclude(c *api.Call, e store.Effect, result obj.Map) (any, error) {
	op := &store.Operation{Target: c.Store.Key(c.Path), Effect: e}
	switch operationDialect(c) {
	case longRunning:
		describeLongRunning(c, op, result)
	case computeDialect:
		describeCompute(c, op, result)
	case sqlDialect:
		DescribeSQL(c, op)
	case containerDialect:
		describeContainer(c, op)
	case dnsDialect:
		describeDNS(c, op)
	case noOperation:
		if !c.ValidateOnly() {
			c.Store.Apply(op)
		}
		if schema := c.ResponseSchema(); schema.SchemaName() != c.ResourceSchema().SchemaName() {
			return obj.Pick(result, schema.Names()...), nil
		}
		return c.View(obj.With(result, nil)), nil
	}
	return Start(c, op), nil
}

// Start stores an operation and returns its first answer. One that only validates is done, and not kept.
func Start(c *api.Call, op *store.Operation) obj.Map {
	if c.ValidateOnly() {
		return obj.With(op.Answer, op.Ending)
	}
	op.Due = c.Now.Add(c.Timing.Rollout)
	c.Store.Begin(op)
	return op.Answer
}

// Later changes a resource once the rollout time has passed, for APIs that show no operation.
func Later(c *api.Call, path string, changes obj.Map) {
	Start(c, &store.Operation{Key: "later:" + uuid.NewString(), Target: c.Store.Key(path), Effect: store.Effect{Changes: changes}})
}

// EndTime returns the timestamp at which an operation that starts now ends.
func EndTime(c *api.Call) string { return fake.Timestamp(c.Now.Add(c.Timing.Rollout)) }

// TakesTime reports whether the method answers with an operation.
func TakesTime(c *api.Call) bool { return operationDialect(c) != noOperation }

// Finished returns a nameless operation that is done already.
func Finished(response obj.Map) obj.Map { return obj.Map{"done": true, "response": response} }
