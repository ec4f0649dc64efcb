package deployment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
)

// expansion is a manifest row's second payload, and a released format.
type expansion struct {
	Manifest *template.Manifest `json:"manifest"`
	// Resolved is the layout with its outputs' final values, once the manifest has been applied.
	Resolved *template.Layout `json:"resolved,omitempty"`
	// AppliedAs names the manifest that was applied, which tells it from the copy that a rollback makes.
	AppliedAs string `json:"appliedAs,omitempty"`
}

// operationManifest expands the operation's config, once: a resumed run must see the same result.
func (s *session) operationManifest(ctx context.Context, name string) (*store.Manifest, *template.Manifest, error) {
	stored, err := s.store.Manifest(ctx, s.deploymentID, name)
	if err != nil {
		return nil, nil, err
	}
	manifest, err := s.expandStored(ctx, s.target, stored)
	if err == nil && len(stored.Expansion) == 0 {
		data := encode(expansion{Manifest: manifest})
		err = s.journal.write(func(tx *store.Tx) error { return tx.SetExpansion(stored.ID, data) })
	}
	return stored, manifest, err
}

// requestedManifest is what a request would apply: its config, an earlier manifest, or the latest.
func (s *Service) requestedManifest(ctx context.Context, t Target, d *store.Deployment, r Request) (*template.Manifest, error) {
	if r.Source != nil {
		return s.expand(ctx, t, *r.Source, time.Now())
	}
	name := cmp.Or(r.Manifest, d.PendingManifest, d.Manifest)
	if name == "" {
		return nil, invalid("deployment %s has no manifest; send its config", d.Name)
	}
	stored, err := s.storedManifest(ctx, d, name)
	if err != nil {
		return nil, err
	}
	return s.expandStored(ctx, t, stored)
}

func (s *Service) expandStored(ctx context.Context, t Target, stored *store.Manifest) (*template.Manifest, error) {
	if len(stored.Expansion) > 0 {
		earlier, err := decode[expansion](stored.Expansion)
		return earlier.Manifest, err
	}
	source, err := decode[template.Source](stored.Source)
	if err != nil {
		return nil, err
	}
	return s.expand(ctx, t, source, stored.Created)
}

// expand returns Faults for whatever running it again would not mend.
func (s *Service) expand(ctx context.Context, t Target, source template.Source, at time.Time) (*template.Manifest, error) {
	env := template.Env{Project: t.Project, Deployment: t.Name, Username: t.Actor.Name, Time: at.Unix()}
	var err error
	if source.MayRead("project_number") {
		if env.ProjectNumber, err = s.crud.ProjectNumber(ctx, t.Project); err != nil {
			return nil, Faults{faultOf(fmt.Errorf("cannot read the project's number, which a template uses: %w", err))}
		}
	}
	manifest, err := s.expander.Expand(ctx, source, env)
	if manifest != nil {
		return manifest, nil // the plan reports repeated names with its other mistakes
	}
	if ctx.Err() != nil || errors.Is(err, template.ErrBusy) {
		return manifest, err
	}
	code := CodeExpansion
	switch {
	case errors.Is(err, template.ErrTooMuchCPU):
		code = CodeExpansionCPU
	case errors.Is(err, template.ErrTooMuchMemory):
		code = CodeExpansionMemory
	case errors.Is(err, template.ErrTooMuchWallTime):
		code = CodeExpansionWallTime
	}
	var problems document.Problems
	if !errors.As(err, &problems) {
		return nil, Faults{{Code: code, Message: err.Error()}}
	}
	return nil, expansionFaults(code, problems)
}

func expansionFaults(code string, problems document.Problems) Faults {
	faults := make(Faults, len(problems))
	for i, problem := range problems {
		faults[i] = Fault{Code: code, Position: problem.Position.String(), Path: problem.Path, Message: problem.Message}
	}
	return faults
}
