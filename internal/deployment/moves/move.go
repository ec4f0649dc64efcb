// Package moves hands resources from one deployment to another. It calls no API.
package moves

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/value"
)

// Service is safe for concurrent use.
type Service struct{ Store *store.Store }

// Move takes resources out of the target, in one transaction. A record keeps its id, and with it its claims and its protection.
func (s Service) Move(ctx context.Context, t model.Target, r model.MoveRequest) (report *model.MoveReport, err error) {
	if err := validate(t, r); err != nil {
		return nil, err
	}
	if from, err := s.Store.Deployment(ctx, t.Project, t.Name); err == nil { // the transaction reports one that is missing
		load := state.Workload{DeploymentID: from.ID, Manifest: cmp.Or(from.PendingManifest, from.Manifest)}
		if err := load.Reserve(ctx, s.Store); err != nil {
			return nil, err
		}
	}
	err = s.Store.Write(ctx, func(tx *store.Tx) error {
		m := &move{tx: tx, target: t, request: r}
		if err := m.prepare(ctx); err != nil {
			return err
		}
		report = m.report()
		if r.DryRun {
			return nil
		}
		return m.commit(ctx)
	})
	return report, err
}

func validate(t model.Target, r model.MoveRequest) error {
	switch {
	case len(r.Resources) == 0 || len(r.Resources) > template.MaxResources:
		return model.Invalidf("name from 1 to %d resources to move", template.MaxResources)
	case r.To == t.Name:
		return model.Invalidf("the resources are in deployment %s already", t.Name)
	}
	if err := errors.Join(model.ValidateName("deployment", r.To), r.Validate()); err != nil || r.DryRun {
		return err
	}
	return t.Actor.RequireNoApproval(t.Project, "a move")
}

type move struct {
	tx      *store.Tx
	target  model.Target
	request model.MoveRequest

	// to is nil until it exists.
	from, to *store.Deployment
	// layout is that of the source's latest config.
	layout          template.Layout
	moving, staying []*state.Record
}

func (m *move) prepare(ctx context.Context) error {
	if err := m.lock(ctx); err != nil {
		return err
	}
	if err := m.readLayout(ctx); err != nil {
		return err
	}
	if err := m.choose(ctx); err != nil || m.to == nil {
		return err
	}
	taken, err := m.tx.RecordNames(ctx, m.to.ID)
	slices.Sort(taken)
	for _, r := range m.moving {
		if _, clash := slices.BinarySearch(taken, r.Name); clash {
			return model.Refuse(model.AlreadyExists, "deployment %s has a resource named %s already; rename one of the two in its config first", m.to.Name, r.Name)
		}
	}
	return err
}

// lock goes in the order of the names, so that two opposite moves cannot wait for each other.
func (m *move) lock(ctx context.Context) error {
	for _, name := range slices.Sorted(slices.Values([]string{m.target.Name, m.request.To})) {
		d, err := state.LockIdle(ctx, m.tx, model.Target{Project: m.target.Project, Name: name}, "")
		if model.IsNotFound(err) {
			if name == m.request.To {
				continue
			}
			return m.noSuchSource(ctx)
		} else if err != nil {
			return err
		}
		data, err := state.Decode[state.DeploymentData](d.Data)
		if err != nil {
			return err
		}
		if data.Preview != nil {
			return model.Invalidf("deployment %s has a pending preview; apply or cancel it first", name)
		}
		if name == m.request.To {
			m.to = d
		} else {
			m.from = d
		}
	}
	return nil
}

func (m *move) noSuchSource(ctx context.Context) error {
	t := m.target
	names, err := m.tx.DeploymentNames(ctx, t.Project)
	if err != nil {
		return err
	}
	return model.Refuse(model.NotFound, "project %s has no deployment %q%s", t.Project, t.Name, document.Suggest(t.Name, names))
}

func (m *move) readLayout(ctx context.Context) error {
	for _, name := range []string{m.from.PendingManifest, m.from.Manifest} {
		if name == "" {
			continue
		}
		row, err := m.tx.Manifest(ctx, m.from.ID, name)
		if err != nil {
			return err
		}
		expansion, err := state.Decode[state.Expansion](row.Expansion)
		if err != nil {
			return err
		}
		if expansion.Manifest != nil {
			m.layout = expansion.Manifest.Layout
			break
		}
	}
	return nil
}

// choose divides the source's records. A name that is both a resource's and an instance's stands for all of them.
func (m *move) choose(ctx context.Context) error {
	records, err := state.OpenRows(m.tx.Records(ctx, m.from.ID))
	if err != nil {
		return err
	}
	known := m.layout.Members()
	for _, r := range records {
		known[r.Name] = append(known[r.Name], r.Name)
	}
	chosen := map[string]bool{}
	for _, name := range m.request.Resources {
		if known[name] == nil {
			return model.Refuse(model.NotFound, "deployment %s has no resource or template instance named %q%s",
				m.from.Name, name, document.Suggest(name, slices.Sorted(maps.Keys(known))))
		}
		for _, member := range known[name] {
			chosen[member] = true
		}
	}
	for _, r := range records {
		if chosen[r.Name] {
			m.moving = append(m.moving, r)
		} else {
			m.staying = append(m.staying, r)
		}
	}
	if m.moving == nil {
		return model.Refuse(model.NotFound, "deployment %s no longer has any of those resources", m.from.Name)
	}
	return nil
}

func (m *move) commit(ctx context.Context) (err error) {
	if m.to == nil {
		if m.to, err = state.InsertDeployment(m.tx, model.Target{Project: m.target.Project, Name: m.request.To}); err != nil {
			return err
		}
	}
	for _, r := range m.moving {
		moved := *r
		moved.Undeclared = true
		if err := state.PutRecord(m.to.ID, r, &moved)(m.tx); err != nil {
			return err
		}
		if err := m.tx.PutDeparture(m.from.ID, r.ID, r.Name); err != nil {
			return err
		}
	}
	if err := m.shareUses(ctx); err != nil {
		return err
	}
	if err := m.recordIn(m.from); err != nil {
		return err
	}
	return m.recordIn(m.to)
}

// shareUses makes the destination a consumer of all that the source uses, until its own config says otherwise.
// A template may have put any of those outputs into a resource that moves.
func (m *move) shareUses(ctx context.Context) error {
	uses, err := m.tx.UsesBy(ctx, m.from.ID)
	if err != nil {
		return err
	}
	for _, use := range uses {
		use.ConsumerID = m.to.ID
		if use.Project == m.to.Project && use.Deployment == m.to.Name {
			continue
		}
		if err := m.tx.AddUse(use); err != nil {
			return err
		}
	}
	return nil
}

// recordIn gives a deployment the move as its latest operation, which puts its saved plans out of date.
func (m *move) recordIn(d *store.Deployment) error {
	data, err := state.Decode[state.DeploymentData](d.Data)
	if err != nil {
		return err
	}
	data.Moved = true
	d.Data = value.Encode(data)
	actor := m.target.Actor
	provenance := model.Provenance{Author: actor.Name, Note: m.request.Note, Exempt: actor.Approvals > 0}
	op := state.NewOperation(d.Project, d.Name, model.OpMove, state.OperationRequest{Actor: actor, Provenance: provenance}, store.Done)
	return state.Enqueue(m.tx, d, op)
}
