package deployment

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/store"
)

// kindName is the stored name of a provider.Kind.
type kindName string

const (
	resourceKind kindName = "resource"
	actionKind   kindName = "action"
	grantKind    kindName = "grant"
	switchKind   kindName = "switch"
	providerKind kindName = "provider"
)

// record is all that is remembered of one resource. It is a released format: add fields freely,
// but never rename one or change its meaning. Values of secrets are never in it.
type record struct {
	ID   string   `json:"-"`
	Name string   `json:"-"`
	Kind kindName `json:"kind"`
	Type string   `json:"type"`
	// Definition is the hash of a custom provider's definition as it was, so that deletion
	// survives edits to the provider.
	Definition string            `json:"definition,omitempty"`
	Identity   provider.Identity `json:"identity,omitzero"`
	// Key is equal for the same thing under any name or type. It is empty until the server has
	// made the id; Family, the place where it was asked for, is known before.
	Key    string `json:"key,omitempty"`
	Family string `json:"family,omitempty"`
	// Birthmark tells this resource from a later one of the same name.
	Birthmark string `json:"birthmark,omitempty"`

	// Written is the config's properties, kept only where references make Properties differ.
	Written       map[string]any `json:"written,omitempty"`
	Properties    map[string]any `json:"properties,omitempty"`
	AccessControl map[string]any `json:"accessControl,omitempty"`
	DependsOn     []string       `json:"dependsOn,omitempty"`
	Ignore        []string       `json:"ignore,omitempty"`
	RuntimePolicy []string       `json:"runtimePolicy,omitempty"`

	Applied  map[string]any `json:"applied"`
	Observed map[string]any `json:"observed"`
	// Unconfirmed lists the fields of a write that failed or was never answered.
	Unconfirmed []string `json:"unconfirmed,omitempty"`
	// Echoes are digests of the secrets in those writes and in Applied, by which they are known when they are read back.
	Echoes []string `json:"echoes,omitempty"`
	// Response is an action's answer. Referenced holds, by path, what references read from a
	// create's answer, for fields such as a private key that no later read returns.
	Response   map[string]any `json:"response,omitempty"`
	Referenced map[string]any `json:"referenced,omitempty"`
	Grants     []grant        `json:"grants,omitempty"`

	// Found has the keys of a bundle's members that existed before it listed them.
	Found []string `json:"found,omitempty"`

	// Exists is set once the resource is known to have been made, or the action to have run.
	Exists   bool    `json:"exists,omitempty"`
	Acquired bool    `json:"acquired,omitempty"`
	Intent   *intent `json:"intent,omitempty"`
	// Asked is the key that the config gives the resource, when the server has named it otherwise.
	Asked string `json:"asked,omitempty"`
	// Undeclared is set from a resource's adoption until a config first declares it.
	Undeclared bool `json:"undeclared,omitempty"`

	// Operation is the last one that ran the action.
	Operation  string    `json:"operation,omitempty"`
	URL        string    `json:"url,omitempty"`
	ServingURL string    `json:"servingUrl,omitempty"`
	Created    time.Time `json:"created,omitzero"`
	Updated    time.Time `json:"updated,omitzero"`

	// unsettled is why the intent could not be settled in this run.
	unsettled error
}

// intent is a write that may have gone out and is not known to have ended.
type intent struct {
	Action    Action `json:"action"`
	Operation string `json:"operation"`
	RequestID string `json:"requestId"`
	// Pending is set once the API has accepted the write.
	Pending *crud.Pending `json:"pending,omitempty"`
	// accepted is also set for a write that left nothing to wait for.
	accepted bool
}

// grant is a binding that a record has a claim on.
type grant struct {
	Binding crud.Binding `json:"binding"`
	// Key is that of its claim.
	Key string `json:"key"`
	// Confirmed is set once the binding was seen in the policy.
	Confirmed bool `json:"confirmed,omitempty"`
}

// newRecordID follows the clock, which keeps one commit's rows close together in the store's indexes.
func newRecordID() string { return uuid.Must(uuid.NewV7()).String() }

func (r *record) intends(action Action) bool {
	return r != nil && r.Intent != nil && r.Intent.Action == action
}

func (r *record) exists() bool { return r != nil && r.Exists }

// row is the record as the store takes it. What was only acquired is not owned.
func (r *record) row(deploymentID int64) store.Record {
	row := store.Record{ID: r.ID, DeploymentID: deploymentID, Name: r.Name, Data: encode(r)}
	if (r.Kind == resourceKind || r.Kind == providerKind) && !r.Acquired {
		row.Owns = r.Key
	}
	return row
}

func (s *Service) records(ctx context.Context, deploymentID int64) ([]*record, error) {
	return decodeRecords(s.store.Records(ctx, deploymentID))
}

func decodeRecords(rows []store.Record, err error) ([]*record, error) {
	if err != nil {
		return nil, err
	}
	records := make([]*record, len(rows))
	for i, row := range rows {
		r, err := decode[record](row.Data)
		if err != nil {
			return nil, err
		}
		r.ID, r.Name = row.ID, row.Name
		records[i] = &r
	}
	return records, nil
}

// parsePaths reads paths that were stored by pathTexts.
func parsePaths(texts []string) []document.Path {
	var paths []document.Path
	for _, text := range texts {
		if path, err := document.ParsePath(text); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

func pathTexts(paths []document.Path) []string {
	var texts []string
	for _, path := range paths {
		texts = append(texts, path.String())
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}
