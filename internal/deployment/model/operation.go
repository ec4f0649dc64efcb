package model

import (
	"slices"
	"time"
)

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

// Purpose tells apart the operations that Deployment Manager calls updates and previews alike.
type Purpose string

// The purposes. An ordinary update has none.
const (
	// ToCreate is for the first config of a deployment that has only been previewed so far.
	ToCreate   Purpose = "create"
	ToRollBack Purpose = "rollback"
)

// Operation is one change to a deployment. It outlives the deployment.
type Operation struct {
	ID           int64         `json:"id,string"`
	Project      string        `json:"project"`
	Name         string        `json:"name"`
	Deployment   string        `json:"deployment"`
	DeploymentID int64         `json:"deploymentId,string"`
	Type         OperationType `json:"type"`
	Purpose      Purpose       `json:"purpose,omitempty"`
	User         string        `json:"user"`
	Provenance   Provenance    `json:"provenance,omitzero"`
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

// Noun is what a sentence calls the operation.
func (o *Operation) Noun() string {
	switch {
	case o.Type == OpInsert:
		return string(ToCreate)
	case o.Type == OpUpdate && o.Purpose != "":
		return string(o.Purpose)
	}
	return string(o.Type)
}

// Stopped reports whether nothing went wrong with the operation but that it was stopped.
func (o *Operation) Stopped() bool {
	return len(o.Errors) > 0 && !slices.ContainsFunc(o.Errors, func(f Fault) bool { return f.Code != CodeStopped })
}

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
// An aborted step that has Started was cut short, and may have taken effect.
type Step struct {
	Change
	State    StepState `json:"state"`
	Started  time.Time `json:"started,omitzero"`
	Ended    time.Time `json:"ended,omitzero"`
	Errors   Faults    `json:"errors,omitempty"`
	Warnings []Warning `json:"warnings,omitempty"`
}
