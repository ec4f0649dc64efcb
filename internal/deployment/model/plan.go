package model

// Plan is what an update would do. Changes is empty when there is nothing to do.
type Plan struct {
	Changes []Change `json:"changes"`
	// Drift is what was changed outside and will be kept.
	Drift    []Change  `json:"drift,omitempty"`
	Warnings []Warning `json:"warnings,omitempty"`
	// ChangedOutputs names the outputs that are new, or that may get another value.
	ChangedOutputs []string `json:"changedOutputs,omitempty"`
}

// Refusals returns why the plan cannot be applied as it stands, or nil.
func (p Plan) Refusals() (faults Faults) {
	for _, change := range p.Changes {
		faults = append(faults, change.Refusals...)
	}
	return faults
}

// Action is what happens to a resource.
type Action string

// The actions. Move changes only the record; Run calls an action's method.
const (
	Create  Action = "CREATE"
	Acquire Action = "ACQUIRE"
	Update  Action = "UPDATE"
	Replace Action = "REPLACE"
	Move    Action = "MOVE"
	Run     Action = "RUN"
	Delete  Action = "DELETE"
	Abandon Action = "ABANDON"
)

// Change is what a plan does to one resource.
type Change struct {
	Resource string  `json:"resource"`
	Action   Action  `json:"action"`
	Fields   []Field `json:"fields"`
	Type     string  `json:"type,omitempty"`
	FullName string  `json:"fullName,omitempty"`
	// Project is set where the full name does not have it, as a bucket's does not.
	Project string `json:"project,omitempty"`
	// MovedFrom is the name that the config gave it before.
	MovedFrom string `json:"movedFrom,omitempty"`
	// Note explains an action that the fields do not.
	Note string `json:"note,omitempty"`
	// DataLoss marks a change that only the application of a preview may make.
	DataLoss bool `json:"dataLoss,omitempty"`
	// NoPrecondition marks a write that the API cannot guard against a concurrent one.
	NoPrecondition bool `json:"noPrecondition,omitempty"`
	// Refusal says why the plan cannot be applied as it stands.
	Refusal string `json:"refusal,omitempty"`
	// RefusalCode is the code of the fault that applying it would give.
	RefusalCode string `json:"refusalCode,omitempty"`
	// Refusals has every such fault, with its place.
	Refusals Faults `json:"refusals,omitempty"`
}

// Reason says why a field changes.
type Reason string

// The reasons.
const (
	ByTemplate   Reason = "template"
	ByDrift      Reason = "drift"
	ByDependency Reason = "dependency"
	// ByUndeclared is only in reports of drift, for what no config declares. To is then the baseline.
	ByUndeclared Reason = "undeclared"
)

// Field is one changed value: From is live, To is declared. Null stands for absent.
type Field struct {
	Path string `json:"path"`
	// Label is the path with lists' elements named by their keys, as in env[MODE].value, where that differs.
	Label  string `json:"label,omitempty"`
	From   any    `json:"from"`
	To     any    `json:"to"`
	Reason Reason `json:"reason"`
	// Unknown marks a To that holds a reference whose value comes only at apply time.
	Unknown           bool `json:"unknown,omitempty"`
	ForcesReplacement bool `json:"forcesReplacement,omitempty"`
}
