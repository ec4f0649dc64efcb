package store

import "context"

// Use says that one deployment, the consumer, uses an output of another.
type Use struct {
	ConsumerID int64
	// ConsumerProject and Consumer are filled in by reads.
	ConsumerProject, Consumer   string
	Project, Deployment, Output string
	Digest                      string // of the value that the consumer was applied with
	Stale                       bool   // the output has another value now
}

const selectUses = `SELECT u.consumer_id, c.project, c.name, u.project, u.deployment, u.output, u.digest, u.stale
	FROM output_uses u JOIN deployments c ON c.id = u.consumer_id `

func (u *Use) columns() []any {
	return []any{&u.ConsumerID, &u.ConsumerProject, &u.Consumer, &u.Project, &u.Deployment, &u.Output, &u.Digest, &u.Stale}
}

// UsesBy returns what a deployment uses.
func (r reader) UsesBy(ctx context.Context, consumerID int64) ([]Use, error) {
	return all(ctx, r, (*Use).columns, selectUses+`WHERE u.consumer_id = $1 ORDER BY u.project, u.deployment, u.output`, consumerID)
}

// UsesOf returns the uses of a deployment's outputs.
func (r reader) UsesOf(ctx context.Context, project, deployment string) ([]Use, error) {
	return all(ctx, r, (*Use).columns, selectUses+`WHERE u.project = $1 AND u.deployment = $2 ORDER BY c.project, c.name, u.output`, project, deployment)
}

// AddUse records a use, unless it is recorded already.
func (t *Tx) AddUse(u Use) error {
	return t.do(`INSERT INTO output_uses (consumer_id, project, deployment, output_hash, output, digest, stale)
		VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`,
		u.ConsumerID, u.Project, u.Deployment, digest(u.Output), u.Output, u.Digest, u.Stale)
}

// MarkUses says of each use of an output whether it has another digest than the present one.
func (t *Tx) MarkUses(project, deployment, output, present string) error {
	return t.do(`UPDATE output_uses SET stale = (digest <> $4) WHERE project = $1 AND deployment = $2 AND output_hash = $3`,
		project, deployment, digest(output), present)
}

// DeleteUsesBy forgets all that a deployment uses.
func (t *Tx) DeleteUsesBy(consumerID int64) error {
	return t.do(`DELETE FROM output_uses WHERE consumer_id = $1`, consumerID)
}
