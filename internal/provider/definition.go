package provider

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/mapping"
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

// Override holds what a description cannot tell about the collections that match a pattern. A key that
// is left out is nil, and one that is written empty is not, because it withdraws what was said before.
type Override struct {
	// Collection is a name, or several joined by "|"; "*" stands for any text.
	Collection     string            `json:"collection"`
	Options        *Settings         `json:"options,omitzero"`
	MethodMap      map[string]string `json:"methodMap,omitzero"`
	MethodMappings []MethodMapping   `json:"methodMappings,omitzero"`

	Aliases  []string `json:"aliases,omitzero"`
	Keywords []string `json:"keywords,omitzero"`
	Base     string   `json:"base,omitzero"`
	Kind     *string  `json:"kind,omitzero"`

	ID             *string           `json:"id,omitzero"`
	ServerID       *bool             `json:"serverId,omitzero"`
	SlashInID      *bool             `json:"slashInId,omitzero"`
	IdentityFields map[string]string `json:"identityFields,omitzero"`
	FindBy         []string          `json:"findBy,omitzero"`
	Location       *string           `json:"location,omitzero"`
	RegionalHost   *string           `json:"regionalHost,omitzero"`
	Each           *string           `json:"each,omitzero"`

	Batch         *Batch         `json:"batch,omitzero"`
	SecretVersion *SecretVersion `json:"secretVersion,omitzero"`

	Shutdown *Shutdown `json:"shutdown,omitzero"`

	Readiness      *Readiness `json:"readiness,omitzero"`
	TimeoutSeconds *int       `json:"timeoutSeconds,omitzero"`
	SettleSeconds  *int       `json:"settleSeconds,omitzero"`

	Precondition  *Precondition     `json:"precondition,omitzero"`
	NestedMasks   *bool             `json:"nestedMasks,omitzero"`
	Updates       []Step            `json:"updates,omitzero"`
	DropOnChange  map[string]string `json:"dropOnChange,omitzero"`
	Restate       []string          `json:"restate,omitzero"`
	PolicyVersion *int              `json:"policyVersion,omitzero"`
	HoldsData     *bool             `json:"holdsData,omitzero"`
	KeptWhileUsed *bool             `json:"keptWhileUsed,omitzero"`
	AnswersInFull *bool             `json:"answersInFull,omitzero"`
	InitialGrants *bool             `json:"initialGrants,omitzero"`
	Protection    []string          `json:"protection,omitzero"`

	Immutable         []string            `json:"immutable,omitzero"`
	OutputOnly        []string            `json:"outputOnly,omitzero"`
	InputOnly         []string            `json:"inputOnly,omitzero"`
	Sensitive         []string            `json:"sensitive,omitzero"`
	Bookkeeping       []string            `json:"bookkeeping,omitzero"`
	Unordered         []string            `json:"unordered,omitzero"`
	ListKeys          map[string]string   `json:"listKeys,omitzero"`
	Alternatives      [][]string          `json:"alternatives,omitzero"`
	DerivedDefaults   map[string][]string `json:"derivedDefaults,omitzero"`
	SecondKeys        map[string]string   `json:"secondKeys,omitzero"`
	IgnoredProperties []string            `json:"ignoredProperties,omitzero"`
	IgnoreUnknown     *bool               `json:"ignoreUnknown,omitzero"`

	Discoverable   *bool                      `json:"discoverable,omitzero"`
	ListedBy       *ListedBy                  `json:"listedBy,omitzero"`
	ListFilter     *string                    `json:"listFilter,omitzero"`
	LocationsFrom  *string                    `json:"locationsFrom,omitzero"`
	Automatic      *string                    `json:"automatic,omitzero"`
	Makes          *string                    `json:"makes,omitzero"`
	Referable      []string                   `json:"referable,omitzero"`
	Ephemeral      []string                   `json:"ephemeral,omitzero"`
	ServerDefaults map[string]json.RawMessage `json:"serverDefaults,omitzero"`

	RetiredKeys
}

// MethodMapping is Deployment Manager's way to name the method that sets a field.
type MethodMapping struct {
	PathSelector struct {
		FieldName string `json:"fieldName"`
	} `json:"pathSelector"`
	Behavior struct {
		Field struct {
			Set string `json:"set"`
		} `json:"field"`
	} `json:"behavior"`
}

// Readiness tells a resource's state from the top-level Fields of `.resource.self`.
type Readiness struct {
	Fields []string `json:"fields"`
	// State gives READY, PENDING, FAILED or GONE.
	State  string `json:"state"`
	Reason string `json:"reason,omitempty"`
}

// Precondition names the field that guards a write. It goes in the body unless Query or Header is set.
// An empty Field says that the API honours none.
type Precondition struct {
	Field  string `json:"field"`
	Query  string `json:"query,omitempty"`
	Header string `json:"header,omitempty"`
}

func (p Precondition) inBody() bool { return p.Field != "" && p.Query == "" && p.Header == "" }

// maxDefinitionSize bounds what is compiled and kept for one provider.
const maxDefinitionSize = 1 << 20

// ParseDefinition reads a TypeProvider body. Mistakes are document.Problems.
func ParseDefinition(body map[string]any) (*Definition, error) {
	body = maps.Clone(body)
	for _, serverSet := range []string{"id", "insertTime", "operation", "selfLink"} {
		delete(body, serverSet)
	}
	if size, _ := document.Measure(body); size > maxDefinitionSize {
		return nil, document.Problems{{Message: fmt.Sprintf("the provider is larger than the limit of %d MiB", maxDefinitionSize>>20)}}
	}
	var def Definition
	if err := Decode(body, &def); err != nil {
		return nil, err
	}
	if def.DescriptorURL == "" {
		return nil, document.Problems{{Path: "descriptorUrl", Message: "is required: the URL of the API's description"}}
	}
	return &def, nil
}

// Matches reports whether the override applies to a collection.
func (o *Override) Matches(collection string) bool {
	for pattern := range strings.SplitSeq(o.Collection, "|") {
		if fitsPattern(strings.TrimSpace(pattern), collection) {
			return true
		}
	}
	return false
}
