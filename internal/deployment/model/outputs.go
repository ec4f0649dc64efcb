package model

import "github.com/dm-gateway/gateway/internal/template/reference"

// CodeOutputInUse refuses the removal of an output that another deployment uses.
const CodeOutputInUse = "OUTPUT_IN_USE"

// OutputUse is one end of a use of an output. Project and Deployment name the other end.
type OutputUse struct {
	// Both are left out for a consumer in another project.
	Project    string `json:"project,omitempty"`
	Deployment string `json:"deployment,omitempty"`
	Output     string `json:"output"`
	// Stale is set if the output has changed since the consumer was last applied whole.
	Stale bool `json:"stale,omitempty"`
}

// Assumptions are what a plan takes to have happened to other deployments by the time that it is applied.
// Only a plan that is not stored may have any.
type Assumptions struct {
	// Changed are outputs whose values are still to come.
	Changed []reference.OutputName `json:"changedOutputs,omitempty"`
	// Deleted are deployments, as PROJECT/NAME, that use no output any more.
	Deleted []string `json:"deletedDeployments,omitempty"`
}
