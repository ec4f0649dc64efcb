package deployment

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/store"
)

// The payloads that this package keeps in the store's rows. They are a released format, like
// record: add fields freely, but never rename one or change its meaning.

// deploymentData is a deployment row's payload.
type deploymentData struct {
	Description string   `json:"description,omitempty"`
	Labels      []Label  `json:"labels,omitempty"`
	Preview     *Preview `json:"preview,omitempty"`
	// Attempted is the manifest of the latest update, whether or not it was applied whole.
	Attempted string `json:"attempted,omitempty"`
}

// order is what an operation was asked to do.
type order struct {
	Actor    Actor  `json:"actor"`
	Manifest string `json:"manifest,omitempty"`
	Policy   Policy `json:"policy"`
	// Reviewed is set when the operation applies the saved plan.
	Reviewed bool `json:"reviewed,omitempty"`
	// Origin is what an import of a whole deployment read.
	Origin string `json:"origin,omitempty"`
}

// outcome is how an operation ended.
type outcome struct {
	Errors   Faults    `json:"errors,omitempty"`
	Warnings []Warning `json:"warnings,omitempty"`
}

// encode marshals a value that is made of JSON values and plain structs, which cannot fail.
func encode(v any) json.RawMessage {
	data, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("cannot encode %T: %v", v, err))
	}
	return data
}

// decode reads a stored payload; an absent one is the zero value.
func decode[T any](data json.RawMessage) (T, error) {
	var v T
	if len(data) == 0 {
		return v, nil
	}
	if err := document.DecodeJSON(data, &v); err != nil {
		return v, fmt.Errorf("stored %T is damaged: %w", v, err)
	}
	return v, nil
}

func newFingerprint() string {
	var random [16]byte
	_, _ = rand.Read(random[:])
	return base64.URLEncoding.EncodeToString(random[:])
}

// missing words ErrNotFound as Deployment Manager did, which scripts match on.
func missing(err error, project, path string) error {
	if errors.Is(err, store.ErrNotFound) {
		return refuse(NotFound, "The object 'projects/%s/global/%s' is not found.", project, path)
	}
	return err
}

func (s *Service) storedDeployment(ctx context.Context, project, name string) (*store.Deployment, error) {
	d, err := s.store.Deployment(ctx, project, name)
	return d, missing(err, project, "deployments/"+name)
}

func (s *Service) storedManifest(ctx context.Context, d *store.Deployment, name string) (*store.Manifest, error) {
	m, err := s.store.Manifest(ctx, d.ID, name)
	return m, missing(err, d.Project, "deployments/"+d.Name+"/manifests/"+name)
}

func (s *Service) storedOperation(ctx context.Context, project, name string) (*store.Operation, error) {
	op, err := s.store.Operation(ctx, project, name)
	return op, missing(err, project, "operations/"+name)
}
