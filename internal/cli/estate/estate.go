// Package estate runs one job on several deployments, in the order of their outputs.
package estate

import (
	"context"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/cli/client"
	"github.com/dm-gateway/gateway/internal/cli/configfile"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/parallel"
	"github.com/dm-gateway/gateway/internal/template/reference"
)

// Estate is several deployments, sorted so that each comes after all that it waits for.
type Estate struct {
	Configs []*configfile.Config
	waits   parallel.Graph
}

// newEstate is told whether one deployment waits for another.
func newEstate(members []*configfile.Config, waitsFor func(m, other *configfile.Config) bool) (*Estate, error) {
	graphOf := func(members []*configfile.Config) parallel.Graph {
		graph := make(parallel.Graph, len(members))
		for i, m := range members {
			for j, other := range members {
				if i != j && waitsFor(m, other) {
					graph[i] = append(graph[i], j)
				}
			}
		}
		return graph
	}
	graph := graphOf(members)
	if cycles := graph.BreakCycles(); len(cycles) > 0 {
		var names []string
		for _, i := range append(cycles[0], cycles[0][0]) {
			names = append(names, members[i].Name)
		}
		return nil, model.Faults{{Code: model.CodeCycle, Message: "these deployments use each other's outputs: " + strings.Join(names, " -> ")}}
	}
	e := &Estate{}
	var add func(i int)
	add = func(i int) {
		if !slices.Contains(e.Configs, members[i]) {
			for _, earlier := range graph[i] {
				add(earlier)
			}
			e.Configs = append(e.Configs, members[i])
		}
	}
	for i := range members {
		add(i)
	}
	e.waits = graphOf(e.Configs)
	return e, nil
}

// ForApplying puts each config after those whose outputs it uses.
func ForApplying(s *configfile.Set, api *client.Client) (*Estate, error) {
	if err := s.InProject(api.Project); err != nil {
		return nil, err
	}
	return newEstate(s.Configs, func(m, other *configfile.Config) bool {
		return slices.ContainsFunc(m.Uses, func(use reference.OutputName) bool {
			return use.Deployment == other.Name && use.In(m.Project).Project == other.Project
		})
	})
}

// ForDestroying puts each deployment that exists after its consumers. It goes by what is recorded, since the configs
// may have changed.
func ForDestroying(ctx context.Context, s *configfile.Set, api *client.Client, absent func(*configfile.Config)) (*Estate, error) {
	var existing []*configfile.Config
	uses := map[*configfile.Config][]model.OutputUse{}
	for _, m := range s.Configs {
		switch d, err := api.In(m.Project).Deployment(ctx, m.Name); {
		case client.IsNotFound(err):
			absent(m)
		case err != nil:
			return nil, err
		default:
			existing = append(existing, m)
			uses[m] = d.Uses
		}
	}
	return newEstate(existing, func(m, other *configfile.Config) bool {
		return slices.ContainsFunc(uses[other], func(use model.OutputUse) bool { return use.Project == m.Project && use.Deployment == m.Name })
	})
}
