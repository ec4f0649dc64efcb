package estate

import (
	"slices"
	"sync"

	"github.com/dm-gateway/gateway/internal/cli/configfile"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/template/reference"
)

// Forecast is what the plans made so far expect to change.
type Forecast struct {
	mu      sync.Mutex
	changed []reference.OutputName
	Changes bool
}

// Add takes in one deployment's plan.
func (f *Forecast) Add(m *configfile.Config, plan *model.Plan) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.Changes = f.Changes || len(plan.Changes) > 0
	for _, output := range plan.ChangedOutputs {
		f.changed = append(f.changed, reference.OutputName{Project: m.Project, Deployment: m.Name, Output: output})
	}
}

// Before returns the outputs that will have changed in the deployments that one waits for.
func (f *Forecast) Before(e *Estate, m *configfile.Config) (changed []reference.OutputName) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, i := range e.waits[slices.Index(e.Configs, m)] {
		for _, name := range f.changed {
			if name.Project == e.Configs[i].Project && name.Deployment == e.Configs[i].Name {
				changed = append(changed, name)
			}
		}
	}
	return changed
}
