package definition

import (
	"encoding/json"
	"strings"

	"github.com/dm-gateway/gateway/internal/provider/tree"
)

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

// Matches reports whether the override applies to a collection.
func (o *Override) Matches(collection string) bool {
	for pattern := range strings.SplitSeq(o.Collection, "|") {
		if tree.FitsPattern(strings.TrimSpace(pattern), collection) {
			return true
		}
	}
	return false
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

// ListedBy says that a list takes, as a Property, a link to a resource of another Type.
type ListedBy struct {
	Type     string `json:"type"`
	Property string `json:"property"`
}

// Precondition names the field that guards a write. It goes in the body unless Query or Header is set.
// An empty Field says that the API honours none.
type Precondition struct {
	Field  string `json:"field"`
	Query  string `json:"query,omitempty"`
	Header string `json:"header,omitempty"`
}

// InBody reports whether the guard is sent as a field of the body.
func (p Precondition) InBody() bool { return p.Field != "" && p.Query == "" && p.Header == "" }

// In returns the guard's value in a resource, or "".
func (p Precondition) In(body map[string]any) string {
	if p.Field == "" {
		return ""
	}
	return tree.TextAt(body, p.Field)
}
