package store

import (
	"context"
	"encoding/json"
	"fmt"
	"time"
)

// Plan is a saved plan. Its deployment need not exist. Only Review and Expires ever change.
type Plan struct {
	ID                                int64
	Project, Deployment, Name, Author string
	// Expires is zero for a plan that does not.
	Created, Expires                time.Time
	Data, Review, Source, Expansion json.RawMessage
}

const (
	planColumns = `id, project, deployment, name, author, created, expires, data, review`
	selectPlan  = `SELECT ` + planColumns + `, source, expansion FROM saved_plans WHERE project = $1 AND deployment = $2 AND name = $3`
)

func (p *Plan) columns() []any {
	return []any{&p.ID, &p.Project, &p.Deployment, &p.Name, &p.Author, &p.Created, &p.Expires, &p.Data, &p.Review, &p.Source, &p.Expansion}
}

// Plan returns one plan, or ErrNotFound.
func (r reader) Plan(ctx context.Context, project, deployment, name string) (*Plan, error) {
	return find(ctx, r, "plan", name, (*Plan).columns, selectPlan, project, deployment, name)
}

// LockPlan reads a plan and keeps other writers from it until the commit.
func (t *Tx) LockPlan(project, deployment, name string) (*Plan, error) {
	return find(t.ctx, t.reader, "plan", name, (*Plan).columns, selectPlan+` {lock}`, project, deployment, name)
}

// Plans lists a deployment's plans, newest first, without Source and Expansion.
func (r reader) Plans(ctx context.Context, project, deployment string, page Page) ([]Plan, string, error) {
	before, err := page.beforeID()
	if err != nil {
		return nil, "", err
	}
	return paged(ctx, r, page, func(p Plan) string { return idToken(p.ID) }, (*Plan).columns,
		`SELECT `+planColumns+`, NULL, NULL FROM saved_plans WHERE project = $1 AND deployment = $2 AND id < $3 ORDER BY id DESC LIMIT $4`,
		project, deployment, before)
}

// PlanProjects lists the projects that have a plan which has not expired.
func (r reader) PlanProjects(ctx context.Context) ([]string, error) {
	return all(ctx, r, column[string], `SELECT DISTINCT project FROM saved_plans WHERE expires = 0 OR expires > $1 ORDER BY project`, now())
}

// UnexpiredPlans lists a project's plans that have not expired, newest first, without Data, Source and Expansion.
func (r reader) UnexpiredPlans(ctx context.Context, project string, page Page) ([]Plan, string, error) {
	before, err := page.beforeID()
	if err != nil {
		return nil, "", err
	}
	return paged(ctx, r, page, func(p Plan) string { return idToken(p.ID) }, (*Plan).columns, `
		SELECT id, project, deployment, name, author, created, expires, NULL, review, NULL, NULL FROM saved_plans
		WHERE project = $1 AND (expires = 0 OR expires > $2) AND id < $3 ORDER BY id DESC LIMIT $4`, project, now(), before)
}

// PlanData returns a plan's Data alone, or ErrNotFound.
func (r reader) PlanData(ctx context.Context, id int64) (json.RawMessage, error) {
	return one(ctx, r, column[json.RawMessage], `SELECT data FROM saved_plans WHERE id = $1`, id)
}

// InsertPlan fills in ID, and Created where it is zero. A taken name gives ErrExists.
func (t *Tx) InsertPlan(p *Plan) (err error) {
	stamp(&p.Created)
	p.ID, err = t.insert(`
		INSERT INTO saved_plans (project, deployment, name, author, created, expires, data, review, source, expansion)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`,
		p.Project, p.Deployment, p.Name, p.Author, p.Created, p.Expires, p.Data, p.Review, p.Source, p.Expansion)
	if err != nil {
		return fmt.Errorf("plan %q: %w", p.Name, err)
	}
	return nil
}

// UpdatePlan saves Review and Expires.
func (t *Tx) UpdatePlan(p *Plan) error {
	return t.update(`UPDATE saved_plans SET review = $2, expires = $3 WHERE id = $1`, p.ID, p.Review, p.Expires)
}

// DeletePlan removes a plan, if it is there.
func (t *Tx) DeletePlan(project, deployment, name string) error {
	return t.do(`DELETE FROM saved_plans WHERE project = $1 AND deployment = $2 AND name = $3`, project, deployment, name)
}

// DeleteExpiredPlans removes a project's plans that expired before a time, unless an unfinished operation may need them.
func (t *Tx) DeleteExpiredPlans(project string, before time.Time) error {
	return t.do(`DELETE FROM saved_plans WHERE project = $1 AND expires > 0 AND expires < $2 AND NOT EXISTS (
		SELECT 1 FROM operations o WHERE o.project = saved_plans.project AND o.deployment = saved_plans.deployment AND o.status <> 'DONE')`,
		project, before)
}
