// Package events words what webhooks say. An event names things and gives no value or message, as it leaves the
// gateway's roles behind: whoever may see more follows its link.
package events

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/webhook"
)

// How many errors or findings an event's text and data list.
const maxInText, maxInData = 10, 200

type subject struct {
	Project    string `json:"project"`
	Deployment string `json:"deployment"`
}

func (s subject) String() string { return s.Project + "/" + s.Deployment }

func (s subject) page(collection, name string) string {
	return "/projects/" + url.PathEscape(s.Project) + "/" + collection + "/" + url.PathEscape(name)
}

func (s subject) tab(name string) string { return s.page("deployments", s.Deployment) + "/" + name }

type failure struct {
	Code     string `json:"code"`
	Resource string `json:"resource,omitempty"`
}

func (f failure) String() string { return strings.TrimPrefix(f.Resource+": "+f.Code, ": ") }

// OperationEnded announces operation.succeeded or operation.failed.
func OperationEnded(tx *store.Tx, op *store.Operation, faults model.Faults) error {
	var failures []failure
	for _, fault := range faults {
		failures = append(failures, failure{fault.Code, fault.Resource})
	}
	outcome := "succeeded"
	if len(failures) > 0 {
		outcome = "failed"
	}
	shown, err := state.OperationOf(op)
	if err != nil {
		return err
	}
	about := subject{op.Project, op.Deployment}
	return webhook.Announce(tx, webhook.Event{
		Type: "operation." + outcome,
		Text: fmt.Sprintf("The %s of %s by %s %s.%s", shown.Noun(), about, op.User, outcome, listed(failures)),
		Page: about.page("operations", op.Name),
		Data: struct {
			subject
			Operation     string    `json:"operation"`
			OperationType string    `json:"operationType"`
			User          string    `json:"user"`
			Errors        []failure `json:"errors,omitempty"`
		}{about, op.Name, op.Type, op.User, first(failures, maxInData)},
	})
}

// PlanSaved announces plan.saved. changes is how many resources the plan changes.
func PlanSaved(tx *store.Tx, plan *store.Plan, changes int) error {
	about := subject{plan.Project, plan.Deployment}
	return webhook.Announce(tx, webhook.Event{
		Type: "plan.saved",
		Text: fmt.Sprintf("%s saved %s for %s. Resources that it changes: %d.", plan.Author, plan.Name, about, changes),
		Page: about.tab("plans/" + url.PathEscape(plan.Name)),
		Data: struct {
			subject
			Plan    string `json:"plan"`
			User    string `json:"user"`
			Changes int    `json:"changes"`
		}{about, plan.Name, plan.Author, changes},
	})
}

// Finding is one thing that has drifted. Field is empty if the resource itself is gone.
type Finding struct {
	Resource string `json:"resource"`
	Field    string `json:"field,omitempty"`
	// Member is who gained or lost the role, for a field of accessControl.
	Member string       `json:"member,omitempty"`
	Reason model.Reason `json:"reason"`
}

func (f Finding) String() string {
	if f.Field == "" {
		return f.Resource + " is gone"
	}
	return strings.TrimSpace(f.Resource + ": " + f.Field + " " + f.Member)
}

// DriftChanged announces drift.detected if something is found that was not before, and drift.resolved if all is gone.
func DriftChanged(tx *store.Tx, d *store.Deployment, before, now []Finding) error {
	known := map[Finding]bool{}
	for _, finding := range before {
		known[finding] = true
	}
	fresh := slices.DeleteFunc(slices.Clone(now), func(f Finding) bool { return known[f] })
	about := subject{d.Project, d.Name}
	event := webhook.Event{Page: about.tab("drift")}
	switch {
	case len(fresh) > 0:
		event.Type = "drift.detected"
		event.Text = fmt.Sprintf("%s was changed outside the gateway.%s", about, listed(fresh))
		event.Data = struct {
			subject
			Findings []Finding `json:"findings"`
		}{about, first(fresh, maxInData)}
	case len(now) == 0 && len(before) > 0:
		event.Type = "drift.resolved"
		event.Text = fmt.Sprintf("%s has no drift any more.", about)
		event.Data = about
	default:
		return nil
	}
	return webhook.Announce(tx, event)
}

func first[T any](items []T, most int) []T { return items[:min(len(items), most)] }

// listed gives each item a line.
func listed[T fmt.Stringer](items []T) string {
	var text strings.Builder
	for _, item := range first(items, maxInText) {
		fmt.Fprintf(&text, "\n• %.200s", item)
	}
	if more := len(items) - maxInText; more > 0 {
		fmt.Fprintf(&text, "\nand %d more", more)
	}
	return text.String()
}
