// Package state is what a deployment remembers: its records and their life, its claims, the journal of an
// operation, and the formats in which they are stored.
package state

import (
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/dm-gateway/gateway/internal/crud/iam"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/value"
)

// Kind is the stored name of a kind of resource.
type Kind string

// The kinds.
const (
	KindResource Kind = "resource"
	KindAction   Kind = "action"
	KindGrant    Kind = "grant"
	KindService  Kind = "switch"
	KindProvider Kind = "provider"
)

// Valid reports whether this gateway knows the kind.
func (k Kind) Valid() bool {
	return slices.Contains([]Kind{KindResource, KindAction, KindGrant, KindService, KindProvider}, k)
}

// Record is all that is remembered of one resource. Whoever changes one works on a copy. Its bodies have typed
// leaves, so the values of secrets are never in it.
type Record struct {
	ID   string `json:"-"`
	Name string `json:"-"`
	Kind Kind   `json:"kind"`
	Type string `json:"type"`
	// Definition is the hash of a custom provider's definition as it was, so that deletion
	// survives edits to the provider.
	Definition string           `json:"definition,omitempty"`
	Identity   address.Identity `json:"identity,omitzero"`
	// Key is equal for the same thing under any name or type. It is empty until the server has
	// made the id; Family, the place where it was asked for, is known before.
	Key    string `json:"key,omitempty"`
	Family string `json:"family,omitempty"`
	// RequestedKey is the key that the config gives the resource, when the server has named it otherwise.
	RequestedKey string `json:"asked,omitempty"`
	// UID tells this resource from a later one of the same name.
	UID string `json:"birthmark,omitempty"`

	// Unresolved is the config's properties, kept only where references make Properties differ.
	Unresolved    map[string]any     `json:"written,omitempty"`
	Properties    map[string]any     `json:"properties,omitempty"`
	AccessControl map[string]any     `json:"accessControl,omitempty"`
	DependsOn     []string           `json:"dependsOn,omitempty"`
	Ignore        []string           `json:"ignore,omitempty"`
	RuntimePolicy []string           `json:"runtimePolicy,omitempty"`
	DeletePolicy  model.DeletePolicy `json:"deletePolicy,omitempty"`

	Applied  map[string]any `json:"applied"`
	Observed map[string]any `json:"observed"`
	// Unconfirmed lists the fields of a write that failed or was never answered.
	Unconfirmed []string `json:"unconfirmed,omitempty"`
	// Failed is set from a step that fails until one completes.
	Failed bool `json:"failed,omitempty"`
	// Echoes are digests of the sensitive values in those writes and in Applied, by which they are known when read back.
	Echoes []string `json:"echoes,omitempty"`
	// Response is an action's answer. Referenced holds, by path, what references read from a
	// create's answer, for fields such as a private key that no later read returns.
	Response   map[string]any `json:"response,omitempty"`
	Referenced map[string]any `json:"referenced,omitempty"`
	Grants     []Grant        `json:"grants,omitempty"`
	Baseline   Baseline       `json:"baseline,omitzero"`

	// Unowned is set if it existed before the deployment declared it, and so is never deleted.
	Unowned bool `json:"acquired,omitempty"`
	// UnownedMembers has the keys of a record list's members that existed before it listed them.
	UnownedMembers []string `json:"found,omitempty"`
	// Undeclared is set from a resource's adoption or move until a config first declares it.
	Undeclared bool `json:"undeclared,omitempty"`
	// CallUnknown is set for an imported action that ran with properties that are not known.
	CallUnknown bool `json:"callUnknown,omitempty"`

	// Operation is the last one that ran the action, or was asked to replace the resource.
	Operation  string    `json:"operation,omitempty"`
	URL        string    `json:"url,omitempty"`
	ServingURL string    `json:"servingUrl,omitempty"`
	Created    time.Time `json:"created,omitzero"`
	Updated    time.Time `json:"updated,omitzero"`
	// Recreated is when the resource was last made again, and Missing when a read found nothing after a create
	// that was never answered.
	Recreated time.Time `json:"recreated,omitzero"`
	Missing   time.Time `json:"missing,omitzero"`

	// These two are its State, which only the methods in life.go change.
	made   bool
	intent *Intent
}

// Grant is a binding that a record has a claim on.
type Grant struct {
	Binding iam.Binding `json:"binding"`
	// Key is that of its claim.
	Key string `json:"key"`
	// Confirmed is set once the binding was seen in the policy.
	Confirmed bool `json:"confirmed,omitempty"`
}

// NewRecordID follows the clock, which keeps one commit's rows close together in the store's indexes.
func NewRecordID() string { return uuid.Must(uuid.NewV7()).String() }

// Config returns the properties as the config wrote them.
func (r *Record) Config() map[string]any {
	if r.Unresolved != nil {
		return r.Unresolved
	}
	return r.Properties
}

// FullName identifies the resource in its own API. An action has none, though it may address a resource.
func (r *Record) FullName() string {
	if r.Kind == KindAction || !r.Identity.Known() {
		return ""
	}
	return r.Identity.String()
}

// ProviderName is the name of the type provider that the record is, if it is one.
func (r *Record) ProviderName() (name string) {
	if r.Kind == KindProvider {
		name, _ = r.Applied["name"].(string)
	}
	return name
}

// Imported is the record as an import reports it.
func (r *Record) Imported() model.Imported {
	return model.Imported{Name: r.Name, Type: r.Type, Kind: string(r.Kind), FullName: r.FullName()}
}

// Seen returns the record of a resource that a read or an answer has just shown.
func (r Record) Seen(body map[string]any) Record {
	r = r.After(Found)
	r.UID = UIDOf(body)
	r.Missing = time.Time{}
	_, r.URL = firstString(body, "selfLink")
	_, r.ServingURL = firstString(body, "uri", "status.url", "httpsTrigger.url")
	return r
}

// UIDOf returns a value that the server gives a resource once, by Google's conventions, as FIELD=VALUE.
func UIDOf(body map[string]any) string {
	path, text := firstString(body, "uid", "metadata.uid", "uniqueId", "createTime", "creationTimestamp", "timeCreated", "creationTime")
	if path == "" {
		return ""
	}
	return path + "=" + text
}

func firstString(body map[string]any, paths ...string) (path, text string) {
	for _, path := range paths {
		parsed, _ := document.ParsePath(path)
		found, _ := value.At(body, parsed)
		if text, _ := found.(string); text != "" {
			return path, text
		}
	}
	return "", ""
}

// ParsePaths reads paths that were stored by PathTexts.
func ParsePaths(texts []string) []document.Path {
	var paths []document.Path
	for _, text := range texts {
		if path, err := document.ParsePath(text); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// PathTexts gives paths as a record stores them.
func PathTexts(paths []document.Path) []string {
	var texts []string
	for _, path := range paths {
		texts = append(texts, path.String())
	}
	return Union(texts)
}

// Union returns the strings of the lists, sorted and each once.
func Union(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// Supplanted reports whether a live resource is someone else's under the recorded name. It is told which operation
// is running, and how long a create of the type may take.
func (r *Record) Supplanted(live map[string]any, operation string, timeout time.Duration) bool {
	if r.made {
		field, recorded, _ := strings.Cut(r.UID, "=")
		liveField, now, _ := strings.Cut(UIDOf(live), "=")
		return field == liveField && recorded != now
	}
	_, text := firstString(live, "createTime", "creationTimestamp", "timeCreated", "metadata.creationTimestamp")
	created, err := time.Parse(time.RFC3339, text)
	switch {
	case r.State() != Creating:
		return r.State() == Absent // ours is known to be gone
	case r.intent.Operation == operation:
		return false
	case !r.Missing.IsZero():
		return err != nil || created.After(r.Missing)
	}
	return err == nil && created.After(r.Created.Add(timeout))
}
