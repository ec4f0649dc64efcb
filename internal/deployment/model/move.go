package model

// OpMove is recorded in both deployments of a move.
const OpMove OperationType = "move"

// MoveRequest hands resources over to another deployment of the project.
type MoveRequest struct {
	// Resources are names of resources or of template instances.
	Resources []string `json:"resources"`
	To        string   `json:"to"`
	DryRun    bool     `json:"dryRun,omitempty"`
	Note
}

// MoveReport says what a move did, or would do.
type MoveReport struct {
	From   string `json:"from"`
	To     string `json:"to"`
	DryRun bool   `json:"dryRun,omitempty"`
	// Creates is set if the destination did not exist.
	Creates   bool              `json:"creates,omitempty"`
	Resources []Imported        `json:"resources"`
	Broken    []BrokenReference `json:"brokenReferences"`
}

// BrokenReference is one whose two ends a move puts in different deployments.
type BrokenReference struct {
	// Deployment is the one whose config will have it. Resource is empty for an output.
	Deployment string `json:"deployment"`
	Resource   string `json:"resource,omitempty"`
	Path       string `json:"path"`
	// Reference is as it is written: a $(ref.…), or a name in dependsOn.
	Reference string `json:"reference"`
}

// Owner is the resource of a deployment that owns something.
type Owner struct {
	Project    string `json:"project"`
	Deployment string `json:"deployment"`
	Resource   string `json:"resource"`
	Type       string `json:"type"`
	FullName   string `json:"fullName"`
}

// OwnerSearch is what a search for resources found, with exact matches first.
type OwnerSearch struct {
	Owners []FoundOwner `json:"owners"`
	// Truncated is set if more resources match.
	Truncated bool `json:"truncated,omitempty"`
}

// FoundOwner is one match.
type FoundOwner struct {
	Owner
	// Protection is as in Resource.
	Protection string `json:"protection,omitempty"`
}
