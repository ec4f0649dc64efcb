package engine

import (
	"slices"

	"github.com/dm-gateway/gateway/internal/deployment/config"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/template/reference"
)

// A plan and its application hold something of every resource at once, so each lets go of what nothing will ask for.

// referencedIn returns the nodes that a reference or an output reads from.
func referencedIn(c *config.Config) map[*config.Node]bool {
	referenced := map[*config.Node]bool{}
	for _, n := range c.Nodes {
		if len(n.Referenced) > 0 {
			referenced[n] = true
		}
	}
	c.Manifest.Layout.MapOutputs(func(output template.Output, _ bool) any {
		references, _ := reference.Find(output.FinalValue)
		for _, ref := range references {
			referenced[c.Node(ref.Resource)] = true
		}
		return nil
	})
	return referenced
}

// shed drops the read behind a step that leaves its resource as it is, and will not be planned again.
func (p *planner) shed(step *Step) {
	want := step.Want
	if step.Action != "" || step.Apply != nil || len(step.Faults) > 0 || want.Unknown || want.Follows.Change || want.Type == nil {
		return
	}
	p.engine.Cloud.Forget(want.Resource)
	if !p.referenced[step.Node] {
		step.Result.Body = nil
	}
	if p.Operation != "" && sameRecord(step.Record, step.Result.Record) {
		step.Result.Record = step.Record
	}
}

// shed keeps only what the resource's dependants need to follow it.
func (s *source) shed() {
	s.Body = nil
	s.body = nil
	s.properties = nil
	s.rule = nil
	if s.isNew { // it was not made again, which is all that they ask of its record
		s.Record = nil
	}
}

// shed keeps only what the removals need of a node that has got through.
func (a *applier) shed(r *run) {
	kept := Step{Change: model.Change{Resource: r.step.Resource}, Node: r.step.Node}
	if slices.ContainsFunc(a.Records.Named(kept.Resource), func(namesake *state.Record) bool { return namesake != r.step.Record }) {
		kept.Want = r.step.Want // it is that one's successor
	}
	r.step = &kept
	r.result = Result{}
	a.planned[kept.Node.Index] = nil
}
