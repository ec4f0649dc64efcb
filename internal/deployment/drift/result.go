package drift

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/deployment/events"
	"github.com/dm-gateway/gateway/internal/deployment/model"
)

// result is the outcome of one check. Its plan is nil if nothing could be read.
type result struct {
	plan  *model.Plan
	err   error
	began time.Time
}

func (r result) state() model.DriftState {
	switch {
	case r.plan != nil && len(r.plan.Changes) > 0:
		return model.Drifted
	case r.err != nil:
		return model.DriftUnknown
	}
	return model.InSync
}

func (r result) faults() model.Faults {
	faults, ok := errors.AsType[model.Faults](r.err)
	if tooLarge, isTooLarge := errors.AsType[*budget.TooLargeError](r.err); isTooLarge {
		return model.Faults{model.OverBudget(tooLarge)}
	}
	if r.err != nil && !ok {
		return model.Faults{{Code: model.CodeInternal, Message: r.err.Error()}}
	}
	return faults
}

func (r result) report(deployment string) model.DriftReport {
	report := model.DriftReport{Name: deployment, State: r.state(), Errors: r.faults(), Plan: model.Plan{Changes: []model.Change{}}}
	if r.plan != nil {
		report.Plan = *r.plan
	}
	return report
}

// findings are those of this check, and the earlier ones about what it could not see.
func (r result) findings(earlier []events.Finding) []events.Finding {
	if r.plan == nil {
		return earlier
	}
	unread, onlyDeclared := map[string]bool{}, map[string]bool{}
	for _, fault := range r.faults() {
		unread[fault.Resource] = true // a fault that names none may stand for any
	}
	for _, warning := range r.plan.Warnings {
		if warning.Code == model.WarnNoBaseline {
			onlyDeclared[warning.Resource] = true
		}
	}
	found := slices.DeleteFunc(slices.Clone(earlier), func(f events.Finding) bool {
		unseen := unread[f.Resource] || unread[""] || f.Reason == model.ByUndeclared && onlyDeclared[f.Resource]
		return !unseen
	})
	seen := map[events.Finding]bool{}
	for _, finding := range found {
		seen[finding] = true
	}
	for _, change := range r.plan.Changes {
		for _, finding := range findingsOf(change) {
			if !seen[finding] {
				found = append(found, finding)
			}
			seen[finding] = true
		}
	}
	return found
}

func findingsOf(change model.Change) (found []events.Finding) {
	if len(change.Fields) == 0 {
		return []events.Finding{{Resource: change.Resource, Reason: model.ByDrift}}
	}
	for _, field := range change.Fields {
		found = append(found, events.Finding{
			Resource: change.Resource, Field: cmp.Or(field.Label, field.Path), Member: memberOf(field), Reason: field.Reason,
		})
	}
	return found
}

// memberOf names a grant's member, without its condition. It is empty for any other field.
func memberOf(field model.Field) string {
	if !strings.HasPrefix(field.Path, "accessControl[") {
		return ""
	}
	added, _ := field.From.(string)
	removed, _ := field.To.(string)
	member, _, _ := strings.Cut(cmp.Or(added, removed), " ")
	return member
}
