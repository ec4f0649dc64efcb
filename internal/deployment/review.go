package deployment

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/merge"
)

// savedPlan is a preview as it is stored. It holds changes, never bodies: they are merged into
// the live resources at apply time.
type savedPlan struct {
	Plan
	// Seen has, by resource and path, what each changed field was and would become.
	Seen map[string]map[string]fieldDigests `json:"seen,omitempty"`
	// Lost lists the records whose data would be lost.
	Lost []string `json:"lost,omitempty"`

	// deletes has the names of the resources that it showed as deleted or replaced.
	deletes map[string]bool
}

// fieldDigests are keyed hashes, since the plan's own values are masked. To is empty if it is not known.
type fieldDigests struct {
	From string `json:"from"`
	To   string `json:"to,omitempty"`
}

func (s *Service) savedPlan(ctx context.Context, deploymentID int64) (*savedPlan, error) {
	data, err := s.store.Plan(ctx, deploymentID)
	if err != nil {
		return nil, err
	}
	saved, err := decode[savedPlan](data)
	if saved.Changes == nil {
		saved.Changes = []Change{}
	}
	saved.deletes = map[string]bool{}
	for _, change := range saved.Changes {
		if change.Action == Delete || change.Action == Replace {
			saved.deletes[change.Resource] = true
		}
	}
	return &saved, err
}

const clearedSuffix = " (cleared)"

// seenKey tells a list element that goes from one that takes its place.
func seenKey(changed merge.Change) string {
	if changed.Cleared {
		return changed.Path.String() + clearedSuffix
	}
	return changed.Path.String()
}

func (s *session) digests(c *change) map[string]fieldDigests {
	digests := map[string]fieldDigests{}
	for _, changed := range c.merged.Changes {
		d := fieldDigests{From: s.vault.digest(changed.From)}
		if !c.unknown || !mentions(changed.To, referencePrefix) {
			d.To = s.vault.digest(changed.To)
		}
		digests[seenKey(changed)] = d
	}
	return digests
}

func (s *session) consents(r *record) bool {
	return s.destroying || s.review != nil && slices.Contains(s.review.Lost, r.ID)
}

func staleFault(resource, path, message string) Fault {
	return Fault{Code: CodeStalePlan, Resource: resource, Path: path, Message: message, Hint: "preview again"}
}

// checkDeletion refuses a replacement that came to light only when a value became known.
func (p *savedPlan) checkDeletion(name string) Faults {
	if p == nil || p.deletes[name] {
		return nil
	}
	return Faults{staleFault(name, "", "a value that was not known then now needs it replaced, which the preview did not show")}
}

// checkFields refuses a write over a value other than the one that the preview showed.
func (p *savedPlan) checkFields(v *vault, c *change) error {
	if p == nil {
		return nil
	}
	var faults Faults
	for _, changed := range c.merged.Changes {
		if seen, planned := p.Seen[c.Resource][seenKey(changed)]; planned && seen.From != v.digest(changed.From) {
			faults = append(faults, staleFault(c.Resource, changed.Path.String(), "its live value has changed since the preview"))
		}
	}
	if len(faults) > 0 {
		return faults
	}
	return nil
}

// differences lists what a fresh plan would do that the saved one did not show.
// Doing less is fine: someone else has done the rest.
func (p *savedPlan) differences(fresh *savedPlan) (faults Faults) {
	type planned struct {
		resource string
		action   Action
	}
	lesser := map[Action][]Action{Replace: {Create, Abandon}, Delete: {Abandon}, Run: {Abandon}}
	shown := map[planned]bool{}
	for _, change := range p.Changes {
		shown[planned{change.Resource, change.Action}] = true
		for _, action := range lesser[change.Action] {
			shown[planned{change.Resource, action}] = true
		}
	}
	for _, change := range fresh.Changes {
		name := change.Resource
		if !shown[planned{name, change.Action}] && change.Action != Move {
			faults = append(faults, staleFault(name, "", "it now needs "+strings.ToLower(string(change.Action))+", which the preview did not show"))
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(fresh.Seen[name])) {
			now, path := fresh.Seen[name][key], strings.TrimSuffix(key, clearedSuffix)
			switch seen, planned := p.Seen[name][key]; {
			case !planned:
				faults = append(faults, staleFault(name, path, "it would now change too, which the preview did not show"))
			case seen.From != now.From:
				faults = append(faults, staleFault(name, path, "its live value has changed since the preview"))
			case seen.To != now.To && seen.To != "":
				faults = append(faults, staleFault(name, path, "a reference or secret now gives it another value than the preview showed"))
			}
		}
	}
	return faults
}
