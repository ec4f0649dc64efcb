package model

import (
	"errors"
	"reflect"
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/template"
)

// CreatePolicy says what to do with a resource that is new to the deployment.
type CreatePolicy string

// DeletePolicy says what to do with a resource that leaves the deployment.
type DeletePolicy string

// Deployment Manager's policies. The first of each is the default.
const (
	CreateOrAcquire CreatePolicy = "CREATE_OR_ACQUIRE"
	AcquireOnly     CreatePolicy = "ACQUIRE"
	CreateOnly      CreatePolicy = "CREATE"

	DeleteResources  DeletePolicy = "DELETE"
	AbandonResources DeletePolicy = "ABANDON"
)

// PreventDeletion is a policy that only a resource can have.
const PreventDeletion DeletePolicy = "PREVENT"

// Keeps reports whether a resource with this policy is never deleted.
func (p DeletePolicy) Keeps() bool { return p == PreventDeletion || p == AbandonResources }

// Policy holds the choices that shape a plan.
type Policy struct {
	Create   CreatePolicy `json:"createPolicy,omitempty"`
	Delete   DeletePolicy `json:"deletePolicy,omitempty"`
	FixDrift bool         `json:"fixDrift,omitempty"`
	Selection
}

// Request asks for a deployment to be created or updated.
//
// With no Source, Manifest or Plan, an update applies the pending preview. If there is none it
// sets only the description and labels, unless Preview or FixDrift asks for the current manifest.
type Request struct {
	Source *template.Source `json:"source,omitempty"`
	// Manifest names an earlier manifest to roll back to.
	Manifest string `json:"manifest,omitempty"`
	// Plan is the id of a saved plan to apply.
	Plan string `json:"plan,omitempty"`
	// Description and Labels stay as they are when nil.
	Description *string  `json:"description,omitempty"`
	Labels      *[]Label `json:"labels,omitempty"`
	// Account is the service account that makes the deployment's calls from now on, or "" for the project's.
	// It stays as it is when nil.
	Account *string `json:"account,omitempty"`
	// MetadataOnly leaves a pending preview pending.
	MetadataOnly bool `json:"metadataOnly,omitempty"`
	// Fingerprint, if given, must be the deployment's.
	Fingerprint string `json:"fingerprint,omitempty"`
	Preview     bool   `json:"preview,omitempty"`
	Policy
	Note
}

const maxLabels = 64

// Validate refuses a policy that does not exist.
func (p Policy) Validate() error {
	if !slices.Contains([]CreatePolicy{"", CreateOrAcquire, AcquireOnly, CreateOnly}, p.Create) {
		return Invalidf("createPolicy %q is not CREATE_OR_ACQUIRE, ACQUIRE or CREATE", p.Create)
	}
	if !slices.Contains([]DeletePolicy{"", DeleteResources, AbandonResources}, p.Delete) {
		return Invalidf("deletePolicy %q is not DELETE or ABANDON", p.Delete)
	}
	return nil
}

// Validate refuses what is wrong whatever the deployment is like.
func (r Request) Validate() error {
	if r.Source != nil && r.Manifest != "" {
		return Invalidf("give a config or a manifest to roll back to, not both")
	}
	if r.Plan != "" && !reflect.DeepEqual(r, Request{Plan: r.Plan, Fingerprint: r.Fingerprint, Note: r.Note}) {
		return Invalidf("a saved plan runs exactly as it was saved, so it takes no config, policy or other choice")
	}
	if len(r.Names()) > 0 && r.Source == nil && r.Manifest == "" && !r.Preview && !r.FixDrift {
		return Invalidf("targets, excludes and replace need a config or a manifest to select from")
	}
	if r.Labels != nil {
		if err := ValidateLabels(*r.Labels); err != nil {
			return err
		}
	}
	return errors.Join(r.Policy.Validate(), r.Note.Validate())
}

// ValidateLabels holds labels to Deployment Manager's limits.
func ValidateLabels(labels []Label) error {
	if len(labels) > maxLabels {
		return Invalidf("a deployment takes at most %d labels, not %d", maxLabels, len(labels))
	}
	seen := map[string]bool{}
	for _, label := range labels {
		if label.Key == "" || len(label.Key) > 63 || len(label.Value) > 63 {
			return Invalidf("label %q: a key has 1 to 63 characters, and a value at most 63", label.Key)
		}
		if seen[label.Key] {
			return Invalidf("label %q is given twice", label.Key)
		}
		seen[label.Key] = true
	}
	return nil
}

var namePattern = document.LazyPattern(`^[a-z]([-a-z0-9]*[a-z0-9])?$`)

// ValidateName checks the name of a deployment, manifest or provider.
func ValidateName(what, name string) error {
	if len(name) > 63 || !namePattern().MatchString(name) {
		return Invalidf("%s name %q must have 1 to 63 lower-case letters, digits and hyphens, "+
			"start with a letter and not end with a hyphen", what, name)
	}
	return nil
}
