package engine

import (
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
)

// parents finds the removals that would take a record's resource with them, as an instance takes its databases.
type parents map[string][]*Step

func newParents(steps []*Step) parents {
	p := parents{}
	for _, s := range steps {
		if s != nil && s.removal && s.Action == model.Delete && s.Subject != nil && !s.Gone && s.Record.Identity.Known() {
			key := state.ContainerKey(s.Record.Identity)
			p[key] = append(p[key], s)
		}
	}
	return p
}

func (p parents) of(child *state.Record) (steps []*Step) {
	if child.Kind != state.KindResource {
		return nil
	}
	for _, key := range state.ContainerKeys(child.Identity) {
		steps = append(steps, p[key]...)
	}
	return steps
}

// refuseUnreadParents keeps the contents of a resource from being deleted while nothing tells whether it is protected.
func refuseUnreadParents(removals []*Step) {
	parents := newParents(removals)
	for _, child := range removals {
		for _, parent := range parents.of(child.Record) {
			if len(parent.Faults) > 0 && child.Removes() {
				parent.Refusals = parent.Faults
			}
		}
	}
}
