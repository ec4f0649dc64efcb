// Package engine plans a config against a deployment's records, and applies the plan. It knows the order of things,
// and leaves what each resource needs to its Kind.
package engine

import (
	"context"
	"iter"

	"github.com/dm-gateway/gateway/internal/deployment/cloud"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/provider"
)

// Engine works on one deployment, for the length of one plan or one attempt at an operation.
type Engine struct {
	Cloud *cloud.Reader
	Kinds Kinds
}

// Kinds says which kind a resource has.
type Kinds interface {
	Of(t *provider.Type) Kind
	OfRecord(ctx context.Context, r *state.Record) Kind
}

// Kind is one way of being deployed. Its methods only read: the writes are in the steps that they return.
type Kind interface {
	Traits() Traits
	// Key says which thing a record stands for, from its name, identity, body and grants. Either result may be empty.
	Key(ctx context.Context, r state.Record) (key, family string)
	// Match lists the records that may be the wanted resource's, the surest first. It makes no call.
	Match(want *Want, records *state.Index) iter.Seq[Candidate]
	// Plan says what it takes to get from the record, which may be nil, to what is wanted.
	Plan(ctx context.Context, want *Want, have *state.Record) (Step, error)
	// PlanRemoval says what happens to a record that the config no longer has.
	PlanRemoval(ctx context.Context, removal Removal) (Step, error)
	// Import returns a step that needs no write, whose result has the record that making the resource would have left.
	// It is given, by path, the values that references to the resource are known to have had.
	Import(ctx context.Context, want *Want, remembered map[string]any) (Step, error)
	// Confirm returns the record once its create or run has succeeded with an answer, in this process or before a crash.
	Confirm(ctx context.Context, r state.Record, t *provider.Type, answer map[string]any) state.Record
}

// Traits are what the engine must know of a kind.
type Traits struct {
	Name state.Kind
	// Exclusive is set if no two resources of a config may have the same key.
	Exclusive bool
	// Addressed is set if the properties name a resource of an API, and are held to its description.
	Addressed bool
	// Drifts is set if someone else can change it.
	Drifts bool
	// ReadAhead is set if the record alone tells which resource a plan will read.
	ReadAhead bool
}

// Candidate is a record that may be a resource's.
type Candidate struct {
	Record *state.Record
	// IfSameUID is set if it takes a read to tell.
	IfSameUID bool
	// Alike, if set, begins with Record and goes on with others that would do as well. Every search that finds
	// one of them finds the same list.
	Alike []*state.Record
}

// Removal is a record that no resource of the config stands for.
type Removal struct {
	Record *state.Record
	// Successor has the record's name and another identity, if anything has.
	Successor *Want
	Context
}

// Context is what a kind may know of the plan around a step.
type Context struct {
	Policy model.Policy
	// Operation is the one that is running, if any.
	Operation string
	// Final is set when the step is planned just before it is applied, so that no value is unknown.
	Final bool
	// Records are the deployment's, and Declared is what its config stands for.
	Records  *state.Index
	Declared *Declarations
}
