package model

import "time"

// DriftState is what a drift check found.
type DriftState string

// The states. DriftUnknown is for a deployment that was not checked, or in which no drift was found but something could not be read.
const (
	InSync       DriftState = "IN_SYNC"
	Drifted      DriftState = "DRIFTED"
	DriftUnknown DriftState = "UNKNOWN"
)

// DriftStatus is the stored result of a deployment's latest drift check.
type DriftStatus struct {
	State     DriftState `json:"state"`
	CheckTime time.Time  `json:"checkTime,omitzero"`
}

// DriftReport is one deployment's part of a check of a whole project.
type DriftReport struct {
	Name  string     `json:"name"`
	State DriftState `json:"state"`
	Plan
	// Errors are about what could not be read.
	Errors Faults `json:"errors,omitempty"`
}

// LastDrift is the stored report of a deployment's latest check.
type LastDrift struct {
	DriftReport
	// CheckTime is zero if there has been no check.
	CheckTime time.Time `json:"checkTime,omitzero"`
	// Outdated is set if the deployment was updated after a check that found drift.
	Outdated bool `json:"outdated,omitempty"`
}
