package model

import "github.com/dm-gateway/gateway/internal/provider/binding"

// Adoption names an existing resource that a deployment is to own.
type Adoption struct {
	Type string `json:"type"`
	// ID is the resource's id, its full name or its URL.
	ID       string `json:"id"`
	Location string `json:"location,omitempty"`
	Parent   string `json:"parent,omitempty"`
	// Name is what the config will call it. The default comes from the id.
	Name string `json:"name,omitempty"`
}

// ImportReport says what an import took over or, in a dry run, would take.
type ImportReport struct {
	Deployment string `json:"deployment"`
	DryRun     bool   `json:"dryRun,omitempty"`
	// Operation is nil for a dry run, and if the import was made before.
	Operation *Operation `json:"operation,omitempty"`
	// Repeated is set if the import was made before, and so changed nothing.
	Repeated  bool       `json:"repeated,omitempty"`
	Resources []Imported `json:"resources"`
	// Providers are the type providers that were registered.
	Providers []string `json:"providers,omitempty"`
	// LeftOut is what could not be carried over.
	LeftOut  []Warning `json:"leftOut,omitempty"`
	Warnings []Warning `json:"warnings,omitempty"`
	// Declaration is the YAML that declares an adopted resource.
	Declaration string `json:"declaration,omitempty"`
	// Needs are the calls that managing the resources will take. They are also given with Faults.
	Needs []Need `json:"-"`
}

// Imported is one resource of an import.
type Imported struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// Kind is resource, action, grant, switch or provider.
	Kind     string `json:"kind"`
	FullName string `json:"fullName,omitempty"`
	// Drift is where the live resource differs from the manifest. It is kept.
	Drift []Field `json:"drift,omitempty"`
}

// Need is a method that the gateway will call for a resource. Verb is empty for an action.
type Need struct {
	Resource, Project, MethodID string
	Verb                        binding.Verb
}
