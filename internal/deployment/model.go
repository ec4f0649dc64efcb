// Package deployment plans and applies template deployments: it orders a manifest's resources,
// works out what each needs, and journals every write so that any process can finish the job.
package deployment

import (
	"time"

	"github.com/dm-gateway/gateway/internal/template"
)

// Deployment is a named set of resources.
type Deployment struct {
	ID          int64     `json:"id,string"`
	Project     string    `json:"project"`
	Name        string    `json:"name"`
	Description string    `json:"description,omitempty"`
	Labels      []Label   `json:"labels,omitempty"`
	Fingerprint string    `json:"fingerprint"`
	Created     time.Time `json:"created"`
	Updated     time.Time `json:"updated"`
	// Manifest is the last one that was applied whole.
	Manifest string `json:"manifest,omitempty"`
	// PendingManifest is being applied, was previewed, or failed.
	PendingManifest string `json:"pendingManifest,omitempty"`
	// Preview is set while PendingManifest waits to be applied or cancelled.
	Preview *Preview `json:"preview,omitempty"`
	// Operation is the latest one.
	Operation *Operation `json:"operation,omitempty"`
}

// Label is one key and value, as Deployment Manager lists them.
type Label struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Preview is what a previewed update will set when it is applied.
type Preview struct {
	Description string  `json:"description,omitempty"`
	Labels      []Label `json:"labels,omitempty"`
	Policy      Policy  `json:"policy"`
}

// Manifest is a config with its expansion. Lists leave all but ID, Name and Created empty.
type Manifest struct {
	ID      int64             `json:"id,string"`
	Name    string            `json:"name"`
	Created time.Time         `json:"created"`
	Config  string            `json:"config,omitempty"`
	Imports []template.Import `json:"imports,omitempty"`
	// ExpandedConfig and Layout are YAML with passwords masked; both are empty if expansion failed.
	ExpandedConfig string   `json:"expandedConfig,omitempty"`
	Layout         string   `json:"layout,omitempty"`
	Outputs        []Output `json:"outputs,omitempty"`
	// Applied is set if it was applied whole: not only previewed, and not stopped or failed.
	Applied bool `json:"applied,omitempty"`
	// RollsBackTo names the applied manifest that this one is a copy of, until it is applied itself.
	RollsBackTo string `json:"rollsBackTo,omitempty"`
}

// Output is a top-level output of a config.
type Output struct {
	Name  string `json:"name"`
	Value any    `json:"value"`
}

// Resource is one resource of a deployment, existing or about to. Passwords are masked.
type Resource struct {
	ID   int64  `json:"id,string"`
	Name string `json:"name"`
	Type string `json:"type"`
	// FullName and URL identify it in its own API; ServingURL is where it answers requests, if it does.
	FullName        string         `json:"fullName,omitempty"`
	URL             string         `json:"url,omitempty"`
	ServingURL      string         `json:"servingUrl,omitempty"`
	Manifest        string         `json:"manifest,omitempty"`
	DependsOn       []string       `json:"dependsOn,omitempty"`
	Properties      map[string]any `json:"properties,omitempty"`
	FinalProperties map[string]any `json:"finalProperties,omitempty"`
	AccessControl   map[string]any `json:"accessControl,omitempty"`
	// Acquired resources existed already, and are never deleted.
	Acquired bool      `json:"acquired,omitempty"`
	Created  time.Time `json:"created,omitzero"`
	Updated  time.Time `json:"updated,omitzero"`
	// Update is the change that is previewed, under way or failed.
	Update *Step `json:"update,omitempty"`
}

// OperationType says what an operation was asked to do, in Deployment Manager's words.
type OperationType string

// The types of operation.
const (
	OpInsert        OperationType = "insert"
	OpUpdate        OperationType = "update"
	OpPreview       OperationType = "preview"
	OpDelete        OperationType = "delete"
	OpCancelPreview OperationType = "cancelPreview"
	OpImport        OperationType = "import"
)

// Operation is one change to a deployment. It outlives the deployment.
type Operation struct {
	ID           int64         `json:"id,string"`
	Project      string        `json:"project"`
	Name         string        `json:"name"`
	Deployment   string        `json:"deployment"`
	DeploymentID int64         `json:"deploymentId,string"`
	Type         OperationType `json:"type"`
	User         string        `json:"user"`
	// Manifest is the one that it applies or previews, if any.
	Manifest string `json:"manifest,omitempty"`
	// Status is PENDING, RUNNING or DONE. A DONE operation succeeded if it has no Errors.
	Status   string    `json:"status"`
	Created  time.Time `json:"created"`
	Started  time.Time `json:"started,omitzero"`
	Ended    time.Time `json:"ended,omitzero"`
	Errors   Faults    `json:"errors,omitempty"`
	Warnings []Warning `json:"warnings,omitempty"`
}

// Done reports whether the operation has ended, well or not.
func (o *Operation) Done() bool { return o.Status == "DONE" }

// StepState is how far one resource's change has got.
type StepState string

// The states of a step. All but Completed are Deployment Manager's.
const (
	InPreview  StepState = "IN_PREVIEW"
	Pending    StepState = "PENDING"
	InProgress StepState = "IN_PROGRESS"
	Completed  StepState = "COMPLETED"
	Failed     StepState = "FAILED"
	Aborted    StepState = "ABORTED"
)

// Step is what an operation does to one resource. A resource that needs nothing has no step.
type Step struct {
	Change
	State    StepState `json:"state"`
	Started  time.Time `json:"started,omitzero"`
	Ended    time.Time `json:"ended,omitzero"`
	Errors   Faults    `json:"errors,omitempty"`
	Warnings []Warning `json:"warnings,omitempty"`
}

// Plan is what an update would do. Changes is empty when there is nothing to do.
type Plan struct {
	Changes []Change `json:"changes"`
	// Drift is what was changed outside and will be kept.
	Drift    []Change  `json:"drift,omitempty"`
	Warnings []Warning `json:"warnings,omitempty"`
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
}

// Reason says why a field changes.
type Reason string

// The reasons.
const (
	ByTemplate   Reason = "template"
	ByDrift      Reason = "drift"
	ByDependency Reason = "dependency"
)

// Field is one changed value: From is live, To is declared. Null stands for absent.
type Field struct {
	Path   string `json:"path"`
	From   any    `json:"from"`
	To     any    `json:"to"`
	Reason Reason `json:"reason"`
	// Unknown marks a To that holds a reference whose value comes only at apply time.
	Unknown           bool `json:"unknown,omitempty"`
	ForcesReplacement bool `json:"forcesReplacement,omitempty"`
}

// Warning is something that the user should know about an operation or plan that goes ahead.
type Warning struct {
	Code     string `json:"code"`
	Resource string `json:"resource,omitempty"`
	Message  string `json:"message"`
}
