// Package definition is the format of provider files, and of the providers that projects store.
package definition

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/mapping"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// Definition is Deployment Manager's TypeProvider resource with the gateway's own keys. Built-in files,
// operators' files, the REST API and configs share it. docs/reference/provider-files.md explains each key.
type Definition struct {
	Name                            string      `json:"name,omitempty"`
	Description                     string      `json:"description,omitempty"`
	DescriptorURL                   string      `json:"descriptorUrl,omitempty"`
	Labels                          []Label     `json:"labels,omitempty"`
	Credential                      *Credential `json:"credential,omitempty"`
	CustomCertificateAuthorityRoots []string    `json:"customCertificateAuthorityRoots,omitempty"`
	Options                         *Settings   `json:"options,omitempty"`
	CollectionOverrides             []Override  `json:"collectionOverrides,omitempty"`

	// The keys below describe a Google API as a whole, and count only in built-in files.

	// Successor is the version that serves this one's calls today.
	Successor string `json:"successor,omitempty"`
	// ProjectSegment is a path segment that, like "projects", is followed by a project.
	ProjectSegment string `json:"projectSegment,omitempty"`
	// Owner finds the project of resources whose URLs name none.
	Owner *Owner `json:"owner,omitempty"`
	// ProjectPatterns are tried in order on the path below the version. The first that matches has the
	// project in its group, whatever the path begins with; with no group, the project is unknown.
	ProjectPatterns []string `json:"projectPatterns,omitempty"`

	// secretFields are the headers and parameters that WithSecrets filled in.
	secretFields []string
}

// Fingerprint is equal for two definitions exactly when they compile alike.
func (d *Definition) Fingerprint() ([sha256.Size]byte, error) {
	text, err := json.Marshal([]any{d, d.secretFields})
	return sha256.Sum256(text), err
}

// Label is one label of a provider.
type Label struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Credential is what a provider presents to its service.
type Credential struct {
	BasicAuth         *BasicAuth `json:"basicAuth,omitempty"`
	UseProjectDefault bool       `json:"useProjectDefault,omitempty"`
}

// BasicAuth is a user and password for HTTP basic authentication.
type BasicAuth struct {
	User     string `json:"user"`
	Password string `json:"password"`
}

// Owner says that URLs under Segment belong to the project in Field of the resource that Segment names.
type Owner struct {
	Segment string `json:"segment"`
	Field   string `json:"field"`
}

// Settings are Deployment Manager's `options`, for a provider or one collection.
type Settings struct {
	InputMappings     []mapping.Spec    `json:"inputMappings,omitzero"`
	VirtualProperties string            `json:"virtualProperties,omitempty"`
	ValidationOptions ValidationOptions `json:"validationOptions,omitzero"`
	AsyncOptions      []AsyncOptions    `json:"asyncOptions,omitzero"`
	NameProperty      *string           `json:"nameProperty,omitempty"`
}

// ValidationOptions say what to do with properties that do not fit the description.
type ValidationOptions struct {
	SchemaValidation     string `json:"schemaValidation,omitempty"`
	UndeclaredProperties string `json:"undeclaredProperties,omitempty"`
}

// AsyncOptions describe the operations that the matching methods return.
type AsyncOptions struct {
	MethodMatch    string         `json:"methodMatch,omitempty"`
	PollingOptions PollingOptions `json:"pollingOptions"`
}

// PollingOptions are expressions over an operation.
type PollingOptions struct {
	PollingLink     string       `json:"pollingLink,omitempty"`
	FinishCondition string       `json:"finishCondition,omitempty"`
	FailCondition   string       `json:"failCondition,omitempty"`
	TargetLink      string       `json:"targetLink,omitempty"`
	Diagnostics     []Diagnostic `json:"diagnostics,omitempty"`
}

// Diagnostic points at a message in an operation.
type Diagnostic struct {
	Field string `json:"field"`
	Level string `json:"level,omitempty"`
}

// maxDefinitionSize bounds what is compiled and kept for one provider.
const maxDefinitionSize = 1 << 20

// Parse reads a TypeProvider body. Mistakes are document.Problems.
func Parse(body map[string]any) (*Definition, error) {
	body = maps.Clone(body)
	for _, serverSet := range []string{"id", "insertTime", "operation", "selfLink"} {
		delete(body, serverSet)
	}
	if size, _ := document.Measure(body); size > maxDefinitionSize {
		return nil, document.Problems{{Message: fmt.Sprintf("the provider is larger than the limit of %d MiB", maxDefinitionSize>>20)}}
	}
	var def Definition
	if err := tree.Decode(body, &def); err != nil {
		return nil, err
	}
	if def.DescriptorURL == "" {
		return nil, document.Problems{{Path: "descriptorUrl", Message: "is required: the URL of the API's description"}}
	}
	return &def, nil
}
