// Package model has the types that the deployment service and its callers share. It does no I/O.
package model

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
	// Account makes its calls, if it has one of its own.
	Account string `json:"account,omitempty"`
	// Manifest is the last one that was applied whole.
	Manifest string `json:"manifest,omitempty"`
	// PendingManifest is being applied, was previewed, or failed.
	PendingManifest string `json:"pendingManifest,omitempty"`
	// Preview is set while PendingManifest waits to be applied or cancelled.
	Preview *Preview `json:"preview,omitempty"`
	// Operation is the latest one.
	Operation *Operation `json:"operation,omitempty"`
	Status    Status     `json:"status"`
	// Cause is the operation that is running, failed or was stopped, for those three statuses.
	Cause *Operation  `json:"cause,omitempty"`
	Drift DriftStatus `json:"drift"`
	// Uses are the outputs of others that it uses, and UsedBy the uses of its own. Stale is set if any of the first is.
	Uses   []OutputUse `json:"uses,omitempty"`
	UsedBy []OutputUse `json:"usedBy,omitempty"`
	Stale  bool        `json:"stale,omitempty"`
}

// Status is how a deployment stands.
type Status string

// The statuses.
const (
	StatusReady     Status = "READY"
	StatusRunning   Status = "RUNNING"
	StatusFailed    Status = "FAILED"
	StatusStopped   Status = "STOPPED"
	StatusInPreview Status = "IN_PREVIEW"
	// StatusIncomplete is for a deployment that no config describes whole, such as one with only adopted resources.
	StatusIncomplete Status = "INCOMPLETE"
)

// RollbackTarget is the manifest that a rollback goes to when it names none.
type RollbackTarget struct {
	Manifest string `json:"manifest"`
	// Resumes is set if a rollback to it is unfinished.
	Resumes bool `json:"resumes,omitempty"`
}

// Label is one key and value, as Deployment Manager lists them.
type Label struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Preview is what a previewed update will set when it is applied.
type Preview struct {
	// Plan is the id of its saved plan.
	Plan        string  `json:"plan,omitempty"`
	Description string  `json:"description,omitempty"`
	Labels      []Label `json:"labels,omitempty"`
	Policy      Policy  `json:"policy"`
	// Account is nil if the deployment keeps its own.
	Account *string `json:"account,omitempty"`
	// Failure names its operation if that failed or was stopped, and so left no plan.
	Failure string `json:"failure,omitempty"`
}

// Manifest is a config with its expansion. Lists have only ID, Name, Created and Provenance.
type Manifest struct {
	ID         int64             `json:"id,string"`
	Name       string            `json:"name"`
	Created    time.Time         `json:"created"`
	Provenance Provenance        `json:"provenance,omitzero"`
	Config     string            `json:"config,omitempty"`
	Imports    []template.Import `json:"imports,omitempty"`
	// ExpandedConfig and Layout are YAML with passwords masked; both are empty if expansion failed.
	ExpandedConfig string   `json:"expandedConfig,omitempty"`
	Layout         string   `json:"layout,omitempty"`
	Outputs        []Output `json:"outputs,omitempty"`
	// Applied is set if it was applied whole: not only previewed, and not stopped or failed.
	Applied bool `json:"applied,omitempty"`
	// RollsBackTo names the applied manifest that this one is a copy of, until it is applied itself.
	RollsBackTo string `json:"rollsBackTo,omitempty"`
}

// ManifestEntry is a manifest as a deployment's history lists it.
type ManifestEntry struct {
	*Manifest
	// Operation is the one that applied it, or else the last that was to. Both are empty if that is no longer known.
	Operation string          `json:"operation,omitempty"`
	Outcome   ManifestOutcome `json:"outcome,omitempty"`
}

// ManifestOutcome is what became of a manifest.
type ManifestOutcome string

// The outcomes. A manifest that was refused has failed.
const (
	ManifestApplied       ManifestOutcome = "APPLIED"
	ManifestPartlyApplied ManifestOutcome = "PARTLY_APPLIED"
	ManifestPreviewed     ManifestOutcome = "PREVIEWED"
	ManifestRunning       ManifestOutcome = "RUNNING"
	ManifestFailed        ManifestOutcome = "FAILED"
	ManifestStopped       ManifestOutcome = "STOPPED"
)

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
	// Protection is the setting that forbids its deletion, if it was applied with one.
	Protection string `json:"protection,omitempty"`
	// Acquired resources existed already, and are never deleted.
	Acquired bool      `json:"acquired,omitempty"`
	Created  time.Time `json:"created,omitzero"`
	Updated  time.Time `json:"updated,omitzero"`
	// Unfinished is set if its last step failed or was not seen to end, in whichever operation that was.
	Unfinished bool `json:"unfinished,omitempty"`
	// NewDependsOn are the dependencies that the pending manifest adds to a resource that exists.
	NewDependsOn []string `json:"newDependsOn,omitempty"`
	// Update is the change that is previewed, under way or failed.
	Update *Step `json:"update,omitempty"`
}

// Page asks for part of a list.
type Page struct {
	Token string
	Size  int
}
