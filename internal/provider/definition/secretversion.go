package definition

import (
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// SecretVersion says that a collection holds the values of a secret, numbered from 1, and how they come and go.
type SecretVersion struct {
	// Add is the method of the parent collection that adds a version, and Data the value's path in its request.
	Add  string `json:"add"`
	Data string `json:"data"`
	// Newest is the id that stands for the version that was added last.
	Newest string `json:"newest"`
	// StateField is the field that has one of the three states.
	StateField string       `json:"stateField"`
	Enabled    VersionState `json:"enabled"`
	Disabled   VersionState `json:"disabled"`
	Destroyed  VersionState `json:"destroyed"`
}

// VersionState is a state of a secret's version, and the method that leads to it.
type VersionState struct {
	Name   string `json:"name"`
	Method string `json:"method"`
}

// What a secret's version offers to references, beside the fields that a read returns.
const (
	VersionValue  = "value"
	VersionNumber = "version"
)

// DataPath is where the properties of a version have its value, if they give one.
func (v *SecretVersion) DataPath() document.Path { return tree.PathOf(v.Data) }
