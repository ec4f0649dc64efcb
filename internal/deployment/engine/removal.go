package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/parallel"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
)

// planRemovals returns a step for each record that no node has taken. It is told which of the nodes' steps got through.
func (p *planner) planRemovals(ctx context.Context, nodeSteps []*Step, gotThrough func(*Step) bool) []*Step {
	untaken, needed := p.untaken(nodeSteps, gotThrough)
	steps := make([]*Step, len(untaken))
	make(parallel.Graph, len(untaken)).WalkReading(func(i int) bool {
		steps[i] = p.planRemoval(ctx, untaken[i], nodeSteps, needed[untaken[i].Name])
		return true
	})
	refuseUnreadParents(steps)
	return steps
}

// untaken lists by name the records that no node has taken, and tells which names must stay all the same.
func (p *planner) untaken(nodeSteps []*Step, gotThrough func(*Step) bool) (untaken []*state.Record, needed map[string]bool) {
	untaken = slices.DeleteFunc(slices.Clone(p.in.Records), func(r *state.Record) bool { return p.pairs.nodes[r] != nil })
	slices.SortStableFunc(untaken, func(a, b *state.Record) int { return strings.Compare(a.Name, b.Name) })
	var stuck []stuckNode
	moved := map[*state.Record]bool{}
	for _, step := range nodeSteps {
		record := p.pairs.records[step.Node]
		if gotThrough(step) {
			moved[record] = true
			continue
		}
		node := stuckNode{name: step.Resource, typeName: step.Type, record: record}
		if want := step.Want; want.Kind != nil {
			node.typeKnown = true
			node.collection = want.Identity.Collection
			node.identified = want.Key != ""
			node.exclusive = want.Kind.Traits().Exclusive
		}
		stuck = append(stuck, node)
	}
	for _, r := range untaken {
		if !p.selection.takes(r.Name) {
			stuck = append(stuck, stuckNode{name: r.Name, record: r})
		}
	}
	return untaken, stillNeeded(stuck, p.Records, untaken, moved)
}

// stuckNode is a resource of the config that failed, was left out, or whose turn never came.
type stuckNode struct {
	name, typeName, collection string
	record                     *state.Record
	// identified is set if it is known which resource the node stands for.
	typeKnown, identified bool
	// exclusive is set for a resource, which may not be able to exist beside the one that it succeeds.
	exclusive bool
}

// stillNeeded returns the names of the records that must stay because a node is stuck: that node may be the same
// resource under a new name, may not have replaced it yet, or may still use it. Moved has the records whose
// resources have got through, and so use only what the config has.
func stillNeeded(stuck []stuckNode, records *state.Index, untaken []*state.Record, moved map[*state.Record]bool) map[string]bool {
	needed := map[string]bool{}
	var keep func(name string)
	keep = func(name string) {
		if needed[name] {
			return
		}
		needed[name] = true
		for _, r := range records.Named(name) {
			if !moved[r] {
				for _, dep := range r.DependsOn {
					keep(dep)
				}
			}
		}
	}
	anyType := false
	types := map[string]bool{}
	unmade := map[string]bool{}
	for _, n := range stuck {
		keep(n.name)
		if n.exclusive && !n.record.Made() {
			unmade[n.collection] = true
		}
		switch {
		case n.record != nil:
			keep(n.record.Name)
		case !n.typeKnown:
			anyType = true
		case !n.identified:
			types[n.typeName] = true
			types[n.collection] = true
		}
	}
	delete(types, "")
	for _, r := range untaken {
		if anyType || types[r.Type] || types[r.Identity.Collection] || r.Kind == state.KindResource && unmade[r.Identity.Collection] {
			keep(r.Name)
		}
	}
	return needed
}

// planRemoval returns a step even when it fails.
func (p *planner) planRemoval(ctx context.Context, r *state.Record, nodeSteps []*Step, needed bool) *Step {
	removal := Removal{Record: r, Context: p.Context}
	successor := p.in.Config.Node(r.Name)
	if successor != nil {
		removal.Successor = nodeSteps[successor.Index].Want
	}
	var step Step
	var err error
	policy := (&Step{Record: r, Node: successor, removal: true}).DeletePolicy()
	switch {
	case needed && successor == nil:
		step.Warnf(model.WarnNotDeleted, "%s stays for now, since a resource that may use it or take its place did not get through; "+
			"if the two cannot both exist, remove it in an update of its own first", r.Name)
	case needed && p.selection.targeted[r.Name]:
		step.Warnings = []model.Warning{model.Warnf(model.WarnNotDeleted, r.Name, "%s stays for now, since a resource that was not applied may still use it", cmp.Or(r.FullName(), r.Name))}
	case needed:
	case p.Policy.Delete == model.AbandonResources:
		step = abandon(r)
	case policy == model.AbandonResources:
		step = abandon(r)
		step.Note = "its deletePolicy is ABANDON"
	case r.Undeclared && !p.in.Destroy:
		step.Warnings = []model.Warning{model.Warnf(model.WarnNotDeleted, r.Name, "%s was adopted or moved here, and stays although the config "+
			"does not declare it; add it there, or let it go with --delete-policy=ABANDON", cmp.Or(r.FullName(), r.Name))}
	case !r.Made() && p.in.Unrecovered[r.ID] != nil:
		step = removal.Step(model.Delete)
		err = p.in.Unrecovered[r.ID] // it may yet come into being
	default:
		step, err = p.engine.Kinds.OfRecord(ctx, r).PlanRemoval(ctx, removal)
	}
	step.Resource = r.Name
	step.Type = r.Type
	step.Node = successor
	step.Record = r
	step.removal = true
	step.leftOut = !p.selection.takes(r.Name)
	step.applyStandingConsent()
	if err != nil {
		step.Faults = p.engine.explain(WithWayOut(err, r), &step)
	}
	return &step
}

// Step begins the removal's step.
func (r Removal) Step(action model.Action) Step {
	return Step{Change: model.Change{Resource: r.Record.Name, Action: action, FullName: r.Record.FullName()}}
}

// abandon forgets a record with no call, and keeps what it made whatever other deployments do later.
func abandon(r *state.Record) Step {
	step := Removal{Record: r}.Step(model.Abandon)
	step.Apply = func(_ context.Context, w *Writer) (Result, error) {
		w.AtEnd(func(tx *store.Tx) error {
			if err := tx.DetachProviders(r.ID); err != nil {
				return err
			}
			return state.DisownClaims(tx, r)
		})
		return Result{}, nil
	}
	return step
}

// removalOrder lets each removal wait for those of the resources that depended on it.
func removalOrder(records []*state.Record) parallel.Graph {
	byName := map[string][]int{}
	for i, r := range records {
		byName[r.Name] = append(byName[r.Name], i)
	}
	order := make(parallel.Graph, len(records))
	for dependant, r := range records {
		for _, name := range r.DependsOn {
			for _, i := range byName[name] {
				order[i] = append(order[i], dependant)
			}
		}
	}
	order.BreakCycles() // records of different manifests may disagree
	return order
}
