package deployment

import (
	"fmt"
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/template"
)

// Actor is who asks, and where their configs may act. It is stored with the operation.
type Actor struct {
	Name string `json:"name"`
	// Everywhere includes folders, organisations and new projects.
	Everywhere bool `json:"everywhere,omitempty"`
	// Projects may hold "*", for every project that exists.
	Projects []string `json:"projects,omitempty"`
}

// Reaches reports whether the actor may act in a project; "" stands for what is in none.
func (a Actor) Reaches(project string) bool {
	return a.Everywhere || project != "" && (slices.Contains(a.Projects, project) || slices.Contains(a.Projects, "*"))
}

// Target names a deployment and who is asking.
type Target struct {
	Project, Name string
	Actor         Actor
}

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

// Policy holds the choices that shape a plan.
type Policy struct {
	Create   CreatePolicy `json:"createPolicy,omitempty"`
	Delete   DeletePolicy `json:"deletePolicy,omitempty"`
	FixDrift bool         `json:"fixDrift,omitempty"`
}

// Request asks for a deployment to be created or updated.
//
// With neither Source nor Manifest, an update applies the pending preview. If there is none it
// sets only the description and labels, unless Preview or FixDrift asks for the current manifest.
type Request struct {
	Source *template.Source `json:"source,omitempty"`
	// Manifest names an earlier manifest to roll back to.
	Manifest string `json:"manifest,omitempty"`
	// Description and Labels stay as they are when nil.
	Description *string  `json:"description,omitempty"`
	Labels      *[]Label `json:"labels,omitempty"`
	// MetadataOnly leaves a pending preview pending.
	MetadataOnly bool `json:"metadataOnly,omitempty"`
	// Fingerprint, if given, must be the deployment's.
	Fingerprint string `json:"fingerprint,omitempty"`
	Preview     bool   `json:"preview,omitempty"`
	Policy
}

const maxLabels = 64

func (p Policy) validate() error {
	if !slices.Contains([]CreatePolicy{"", CreateOrAcquire, AcquireOnly, CreateOnly}, p.Create) {
		return invalid("createPolicy %q is not CREATE_OR_ACQUIRE, ACQUIRE or CREATE", p.Create)
	}
	if !slices.Contains([]DeletePolicy{"", DeleteResources, AbandonResources}, p.Delete) {
		return invalid("deletePolicy %q is not DELETE or ABANDON", p.Delete)
	}
	return nil
}

func (r Request) validate() error {
	if r.Source != nil && r.Manifest != "" {
		return invalid("give a config or a manifest to roll back to, not both")
	}
	if r.Labels != nil {
		if err := validateLabels(*r.Labels); err != nil {
			return err
		}
	}
	return r.Policy.validate()
}

func validateLabels(labels []Label) error {
	if len(labels) > maxLabels {
		return invalid("a deployment takes at most %d labels, not %d", maxLabels, len(labels))
	}
	seen := map[string]bool{}
	for _, label := range labels {
		if label.Key == "" || len(label.Key) > 63 || len(label.Value) > 63 {
			return invalid("label %q: a key has 1 to 63 characters, and a value at most 63", label.Key)
		}
		if seen[label.Key] {
			return invalid("label %q is given twice", label.Key)
		}
		seen[label.Key] = true
	}
	return nil
}

var namePattern = document.LazyPattern(`^[a-z]([-a-z0-9]*[a-z0-9])?$`)

func validateName(what, name string) error {
	if len(name) > 63 || !namePattern().MatchString(name) {
		return invalid("%s name %q must have 1 to 63 lower-case letters, digits and hyphens, "+
			"start with a letter and not end with a hyphen", what, name)
	}
	return nil
}

// RequestError is a request that is refused before any operation starts.
type RequestError struct {
	Kind    ErrorKind
	Message string
}

func (e *RequestError) Error() string { return e.Message }

// ErrorKind classes a RequestError.
type ErrorKind int

// The kinds of RequestError.
const (
	Invalid ErrorKind = iota
	NotFound
	AlreadyExists
	Busy
	StaleFingerprint
	Forbidden
)

func refuse(kind ErrorKind, format string, args ...any) error {
	return &RequestError{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error { return refuse(Invalid, format, args...) }
