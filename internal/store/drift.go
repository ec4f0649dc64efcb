package store

import (
	"context"
	"encoding/json"
	"time"
)

// Drift is what is kept of a deployment's drift checks.
type Drift struct {
	State   string
	Checked time.Time
	// Report is what the latest check found.
	Report json.RawMessage
	// Announced is what webhooks have been told.
	Announced json.RawMessage
	// Busy is set while the deployment has an unfinished operation. It is not stored.
	Busy bool
}

const (
	deploymentsWithDrift = ` FROM deployments d LEFT JOIN drift ON drift.deployment_id = d.id `
	deploymentIsBusy     = `EXISTS (SELECT 1 FROM operations o WHERE o.deployment_id = d.id AND o.status <> 'DONE')`
)

// Drift has no State for a deployment that has never been checked.
func (r reader) Drift(ctx context.Context, deploymentID int64) (Drift, error) {
	return one(ctx, r, func(d *Drift) []any { return []any{&d.State, &d.Checked, &d.Report, &d.Announced, &d.Busy} },
		`SELECT coalesce(state, ''), coalesce(checked, 0), report, announced, `+deploymentIsBusy+deploymentsWithDrift+`WHERE d.id = $1`, deploymentID)
}

// PutDrift stores the result of a check.
func (t *Tx) PutDrift(deploymentID int64, d Drift) error {
	return t.do(`INSERT INTO drift (deployment_id, state, checked, report, announced) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (deployment_id) DO UPDATE SET state = $2, checked = $3, report = $4, announced = $5`,
		deploymentID, d.State, d.Checked, d.Report, d.Announced)
}

// OutdateDrift replaces one state by another, if it is the stored one, and then gives the deployment a turn at once.
func (t *Tx) OutdateDrift(deploymentID int64, from, to string) error {
	return t.do(`UPDATE drift SET state = $3, swept = 0 WHERE deployment_id = $1 AND state = $2`, deploymentID, from, to)
}

// DriftCount is how many of a project's deployments have one state.
type DriftCount struct {
	Project, State string
	Deployments    int
}

// DriftCounts leaves out the deployments that have never been checked.
func (r reader) DriftCounts(ctx context.Context) ([]DriftCount, error) {
	return all(ctx, r, func(c *DriftCount) []any { return []any{&c.Project, &c.State, &c.Deployments} },
		`SELECT project, state, count(*)`+deploymentsWithDrift+`WHERE state IS NOT NULL GROUP BY project, state`)
}

// DriftTurn is a deployment's turn to be checked.
type DriftTurn struct {
	DeploymentID  int64
	Project, Name string
	Due           time.Time
}

// DriftTurns lists the idle deployments whose latest turn has not been begun. Each has its own fixed moment in
// the interval. Multiplying its id by the golden ratio, 40503/65536, spreads any run of ids evenly.
func (r reader) DriftTurns(ctx context.Context, interval time.Duration) ([]DriftTurn, error) {
	const due = `$1 - ($1 + d.id * 40503 % 65536 * $3) % $2`
	return all(ctx, r, func(t *DriftTurn) []any { return []any{&t.DeploymentID, &t.Project, &t.Name, &t.Due} },
		`SELECT d.id, project, name, `+due+` AS due`+deploymentsWithDrift+`
		WHERE coalesce(swept, created) < `+due+` AND queued IS NOT TRUE AND NOT `+deploymentIsBusy+` ORDER BY due`,
		now(), interval.Microseconds(), interval.Microseconds()/65536)
}

// BeginDriftTurn queues the job, unless another process has begun the turn.
func (t *Tx) BeginDriftTurn(turn DriftTurn, job Job) error {
	begun, err := t.exec(`INSERT INTO drift (deployment_id, swept, queued) SELECT id, $2, TRUE FROM deployments WHERE id = $1
		ON CONFLICT (deployment_id) DO UPDATE SET swept = $2, queued = TRUE WHERE NOT drift.queued AND coalesce(drift.swept, 0) < $2`,
		turn.DeploymentID, turn.Due)
	if begun == 0 {
		return err
	}
	return t.Enqueue(job)
}

// EndDriftTurn lets the deployment have its next turn: at its moment, or at once if this one must be repeated.
func (t *Tx) EndDriftTurn(deploymentID int64, repeat bool) error {
	return t.do(`UPDATE drift SET queued = FALSE, swept = CASE WHEN $2 THEN 0 ELSE swept END WHERE deployment_id = $1`, deploymentID, repeat)
}
