package state

import (
	"cmp"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/value"
)

// These are the payloads of the store's other rows. They are a released format, like StoredRecord.

// DeploymentData is a deployment row's payload.
type DeploymentData struct {
	Description string         `json:"description,omitempty"`
	Labels      []model.Label  `json:"labels,omitempty"`
	Preview     *model.Preview `json:"preview,omitempty"`
	// Account makes the deployment's calls, in place of the project's.
	Account string `json:"account,omitempty"`
	// Attempted is the manifest of the latest update, whether or not it was applied whole.
	Attempted string `json:"attempted,omitempty"`
	// Failure is the latest operation that was to change resources, if it failed or was stopped.
	Failure string `json:"failure,omitempty"`
	// Moved is set if resources have moved in or out since the latest update began.
	Moved bool `json:"moved,omitempty"`
	// Revision is the latest operation that may have changed its resources or records. A saved plan holds for one revision.
	Revision string `json:"revision,omitempty"`
}

// Unfinished reports whether the latest update did not get to its end.
func (data DeploymentData) Unfinished(d *store.Deployment) bool {
	return data.Attempted != "" && data.Attempted != d.Manifest
}

// Acting returns the target with its calls made as the deployment's own account, if it has one.
func Acting(t model.Target, d *store.Deployment) (model.Target, error) {
	data, err := Decode[DeploymentData](d.Data)
	if err != nil {
		return t, err
	}
	return t.As(data.Account)
}

// OperationRequest is what an operation was asked to do.
type OperationRequest struct {
	Actor    model.Actor   `json:"actor"`
	Manifest string        `json:"manifest,omitempty"`
	Policy   model.Policy  `json:"policy"`
	Purpose  model.Purpose `json:"purpose,omitempty"`
	// Reviewed is set when the operation applies the saved plan that Provenance names.
	Reviewed   bool             `json:"reviewed,omitempty"`
	Provenance model.Provenance `json:"provenance,omitzero"`
	// Origin is what an import of a whole deployment read.
	Origin string `json:"origin,omitempty"`
}

// OperationResult is how an operation ended.
type OperationResult struct {
	Errors   model.Faults    `json:"errors,omitempty"`
	Warnings []model.Warning `json:"warnings,omitempty"`
}

// Crashes is what an unfinished operation has in place of its result.
type Crashes struct {
	// Progress is the most that the journal has had at the start of an attempt.
	Progress int `json:"progress,omitempty"`
	// Processes are those that took the operation up at that point, and have not laid it down.
	Processes []string `json:"processes,omitempty"`
}

// SavedPlan is a plan's content. It holds changes, never bodies: they are merged into the live resources at apply time.
type SavedPlan struct {
	model.Plan
	// Seen has, by resource and path, what each changed field was and would become.
	Seen map[string]map[string]FieldDigests `json:"seen,omitempty"`
	// Lost lists the records whose data would be lost.
	Lost []string `json:"lost,omitempty"`

	// Format 1 has none of the rest.

	// Resolved has, by resource and path, digests of what references gave the resources that the plan writes.
	Resolved map[string]map[string]string `json:"resolved,omitempty"`
	Kind     model.PlanKind               `json:"kind,omitempty"`
	// Revision is the deployment's when the plan was made.
	Revision string `json:"revision,omitempty"`
	// Manifest is the deployment's own that the plan applies or goes back to, if it has no new config.
	Manifest string       `json:"manifest,omitempty"`
	Policy   model.Policy `json:"policy,omitzero"`
	// Account, Description and Labels stay as they are when nil.
	Account     *string        `json:"account,omitempty"`
	Description *string        `json:"description,omitempty"`
	Labels      *[]model.Label `json:"labels,omitempty"`
	Note        model.Note     `json:"note,omitzero"`
}

// PlanReview is what has happened to a plan since it was saved.
type PlanReview struct {
	Approvals []model.Approval `json:"approvals,omitempty"`
	// Operation is the one that was started for it.
	Operation string `json:"operation,omitempty"`
}

// PlanID returns the id that a preview or an operation has stored. Format 1 stored none, and its one plan is now "preview".
func PlanID(stored string) string { return cmp.Or(stored, "preview") }

// FieldDigests are keyed hashes, since the plan's own values are masked. To is empty if it is not known.
type FieldDigests struct {
	From string `json:"from"`
	To   string `json:"to,omitempty"`
}

// Expansion is a manifest row's second payload.
type Expansion struct {
	Manifest *template.Manifest `json:"manifest"`
	// Verbatim is set unless the manifest came from Deployment Manager, or from format 1. There, text
	// with "(redacted)" in it stands for a value that was withheld.
	Verbatim bool `json:"verbatim,omitempty"`
	// Resolved is the layout with its outputs' final values, once the manifest has been applied.
	Resolved *template.Layout `json:"resolved,omitempty"`
	// OutputMarks are the marks of those values, taken as one list in the order of the layout.
	OutputMarks value.Marks `json:"outputMarks,omitzero"`
	// AppliedAs names the manifest that was applied, which tells it from the copy that a rollback makes.
	AppliedAs string `json:"appliedAs,omitempty"`
	// Draws is set if templates drew random values. A manifest that is not Verbatim may have drawn some without it.
	Draws *Draws `json:"draws,omitempty"`
}

// Draws is what it takes to draw a manifest's random values again.
type Draws struct {
	// Seed is the deployment's secret. Only an export has it.
	Seed string `json:"seed"`
	// Carried is set if some values did not come from the seed.
	Carried bool `json:"carried,omitempty"`
	// Time and User are what templates read as current_time and username.
	Time int64  `json:"time"`
	User string `json:"user,omitempty"`
	// Provisional is set if a planner's manifest may have stand-ins for values that it could not be given. It is never stored.
	Provisional bool `json:"-"`
}

// Applied returns the expansion once it has been applied whole, under a name and with those outputs.
func (e Expansion) Applied(name string, resolved template.Layout) Expansion {
	e.AppliedAs = name
	e.Resolved = &resolved
	e.OutputMarks = value.MarksOf(outputValues(resolved))
	return e
}

// Layout returns the layout with its outputs, typed, as far as they are known.
func (e Expansion) Layout() template.Layout {
	if e.Resolved == nil {
		return e.Manifest.Layout
	}
	values := value.Marked(outputValues(*e.Resolved), e.OutputMarks)
	return e.Resolved.MapOutputs(func(template.Output, bool) any {
		first := values[0]
		values = values[1:]
		return first
	})
}

func outputValues(layout template.Layout) (values []any) {
	layout.MapOutputs(func(output template.Output, _ bool) any {
		values = append(values, output.FinalValue)
		return nil
	})
	return values
}
