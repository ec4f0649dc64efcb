package provider

import (
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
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

// SecretVersion returns nil unless the type's resources are the values of a secret.
func (t *Type) SecretVersion() *SecretVersion {
	if t.kind != Resource || orZero(t.rules.SecretVersion) == (SecretVersion{}) {
		return nil
	}
	return t.rules.SecretVersion
}

// DataPath is where the properties of a version have its value, if they give one.
func (v *SecretVersion) DataPath() document.Path { return pathOf(v.Data) }

// AddAction returns the action that adds a version, and the secret that it is to be called on.
func (t *Type) AddAction(version Identity) (*Type, Identity, error) {
	parent := t.collection.Name[:max(0, strings.LastIndex(t.collection.Name, "."))]
	secrets, err := t.provider.typeIn(t.edition, parent)
	if err != nil {
		return nil, Identity{}, err
	}
	v := t.valuesOf(version)
	v[idKey] = v[secrets.address.collection]
	action, err := secrets.ActionFor(t.SecretVersion().Add)
	return action, secrets.identityOf(v), err
}

// Offered lists the top-level names that a reference to a resource of the type can read.
func (t *Type) Offered() []string {
	if t.SecretVersion() == nil {
		return t.Field().Names()
	}
	return slices.Concat(t.Field().Names(), []string{VersionValue, VersionNumber})
}
