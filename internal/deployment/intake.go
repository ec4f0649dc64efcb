package deployment

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/store"
)

// Importing, adopting and restoring all work out their records from reads alone, and then store
// them in one transaction, with an operation that is done from the start.

// intake is what an import stores in a deployment.
type intake struct {
	records []*record
	// definitions are those of the records' custom providers.
	definitions []json.RawMessage
	// providers are registered. One that no record declares gives way to another of its name.
	providers []store.Provider
	// preexisting has the keys of the claims on what the deployment did not make.
	preexisting map[string]bool
}

func (r *record) imported() Imported {
	shown := Imported{Name: r.Name, Type: r.Type, Kind: string(r.Kind)}
	if r.Kind != actionKind && r.Identity.Known() {
		shown.FullName = r.Identity.String()
	}
	return shown
}

var errNothingToCommit = errors.New("nothing to commit")

// commitImport stores an import. A dry run goes the same way and is rolled back, so it meets the
// same refusals. Prepare returns the deployment, or errNothingToCommit for a repeat.
func (s *session) commitImport(ctx context.Context, in intake, origin string, report *ImportReport, prepare func(*store.Tx) (*store.Deployment, error)) error {
	var op *store.Operation
	err := s.store.Write(ctx, func(tx *store.Tx) error {
		d, err := prepare(tx)
		if report.Repeated = errors.Is(err, errNothingToCommit); err != nil {
			return err
		}
		if err := s.putRecords(tx, d, in); err != nil {
			return err
		}
		if report.Providers, err = putProviders(ctx, tx, in.providers); err != nil {
			return err
		}
		if report.DryRun {
			return errNothingToCommit
		}
		op = newOperation(d.Project, d.Name, OpImport, order{Actor: s.target.Actor, Origin: origin}, store.Done)
		warnings := slices.Concat(report.LeftOut, report.Warnings)
		op.DeploymentID, op.Outcome = d.ID, encode(outcome{Warnings: warnings[:min(len(warnings), maxReported)]})
		if err := tx.InsertOperation(op); err != nil {
			return err
		}
		d.Operation, d.Fingerprint = op.Name, newFingerprint()
		return tx.UpdateDeployment(d)
	})
	if errors.Is(err, errNothingToCommit) {
		return nil
	} else if err == nil {
		report.Operation, err = operationOf(op)
	}
	return err
}

func (s *session) putRecords(tx *store.Tx, d *store.Deployment, in intake) error {
	for _, definition := range in.definitions {
		if _, err := tx.PutDefinition(definition); err != nil {
			return err
		}
	}
	var faults Faults
	claimants := map[string][]string{}
	var keys []string
	for _, r := range in.records {
		err := tx.PutRecord(r.row(d.ID))
		if owned, ok := errors.AsType[*store.OwnedError](err); ok {
			c := &change{node: &node{typeName: r.Type}, Change: Change{FullName: r.displayName()}}
			c.node.Name = r.Name
			faults = append(faults, s.ownedElsewhere(c, owned.Project, owned.Deployment, owned.Resource))
		} else if err != nil {
			return err
		}
		for _, key := range r.claimKeys() {
			keys, claimants[key] = append(keys, key), append(claimants[key], r.ID)
		}
	}
	if len(faults) > 0 {
		return faults
	}
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if err := putClaims(tx, key, claimants[key], in.preexisting[key]); err != nil {
			return err
		}
	}
	return nil
}

func (r *record) displayName() string {
	if r.Kind == providerKind {
		return "type provider " + r.declaredProvider()
	}
	return r.Identity.String()
}

// putClaims lets what other deployments know of a thing's origin prevail.
func putClaims(tx *store.Tx, key string, recordIDs []string, preexisting bool) error {
	claims, err := tx.LockClaims(key)
	if len(claims) > 0 {
		preexisting = claims[0].Preexisting
	}
	for _, id := range recordIDs {
		if err == nil {
			err = tx.PutClaim(store.Claim{Key: key, RecordID: id, Preexisting: preexisting})
		}
	}
	return err
}

func putProviders(ctx context.Context, tx *store.Tx, providers []store.Provider) (registered []string, err error) {
	for _, p := range providers {
		switch _, err := tx.Provider(ctx, p.Project, p.Name); {
		case err == nil && p.RecordID == "":
			continue
		case err != nil && !errors.Is(err, store.ErrNotFound):
			return nil, err
		}
		if err := tx.PutProvider(&p); err != nil {
			return nil, err
		}
		registered = append(registered, p.Name)
	}
	slices.Sort(registered)
	return registered, nil
}

// lockForImport returns the idle deployment of the target's name, made if need be, and what it
// was imported from if that is the last thing that happened to it.
func lockForImport(ctx context.Context, tx *store.Tx, t Target) (d *store.Deployment, origin string, err error) {
	if _, err := tx.Deployment(ctx, t.Project, t.Name); errors.Is(err, store.ErrNotFound) {
		d, err = insertDeployment(tx, t)
		return d, "", err
	}
	if d, err = lockIdle(ctx, tx, t, ""); err != nil {
		return nil, "", err
	}
	op, err := tx.Operation(ctx, d.Project, d.Operation)
	if err != nil {
		return nil, "", err
	}
	o, err := decode[order](op.Request)
	return d, o.Origin, err
}

func nameTaken(t Target) error {
	return refuse(AlreadyExists, "the gateway has a deployment %s of its own in project %s, which an import never overwrites; "+
		"to put this one in its place, first delete it with --delete-policy=ABANDON", t.Name, t.Project)
}

// requireReach is for a resource that cannot be read: for any other, the read is the check.
func (s *session) requireReach(id provider.Identity) error {
	if actor := s.target.Actor; !actor.Reaches(id.Project) {
		return refuse(Forbidden, "%s lies outside the projects where %s is an editor", id, actor.Name)
	}
	return nil
}
