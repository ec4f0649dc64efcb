package store

import (
	"context"
	"errors"
	"time"
)

// lease is the standing of one unfinished operation. Its times are by the database's clock, which replicas share.
type lease struct {
	operationID    int64
	project        string
	attempt        int
	stopRequested  bool
	origin, holder string // the process that queued it, and the one that has it
	expires        int64
	expired        bool
	failures       int // runs that ended with the operation unfinished
}

// leases returns them all, oldest first.
func (r reader) leases(ctx context.Context) ([]lease, error) {
	// Subqueries, because a join might be planned from the operations, which are many.
	return all(ctx, r, func(l *lease) []any {
		return []any{&l.operationID, &l.origin, &l.holder, &l.expires, &l.expired, &l.failures, &l.project, &l.attempt, &l.stopRequested}
	}, `SELECT operation_id, origin, holder, expires, expires <= {now}, failures,
			(SELECT project FROM operations WHERE id = operation_id),
			(SELECT attempt FROM operations WHERE id = operation_id),
			(SELECT stop_requested FROM operations WHERE id = operation_id)
		FROM leases ORDER BY operation_id`)
}

// enqueue offers a new operation to all processes, unless this one is waiting to run its own.
func (t *Tx) enqueue(operationID int64) error {
	const insert = `INSERT INTO leases (operation_id, origin, holder, expires, failures) VALUES ($1, $2, $3, `
	self := t.store.process.name
	if d := t.store.dispatcher.Load(); d != nil && d.options.OnlyOwn {
		t.wakes = true
		return t.do(insert+`{now} + $4, 0)`, operationID, self, self, d.options.Lease.Microseconds())
	}
	if err := t.do(insert+`0, 0)`, operationID, self, ""); err != nil {
		return err
	}
	t.wakes = t.wakes || t.store.backend.singleWriter()
	return t.explain(t.transaction.offer(operationID))
}

// acquire begins the operation's next attempt, which fences the last. It returns nil if the lease is no longer as seen.
func (t *Tx) acquire(seen lease, term time.Duration) (*Operation, error) {
	// The operation is locked before its lease, as in a runner's last transaction.
	_, err := one(t.ctx, t.reader, column[int64], `SELECT id FROM operations WHERE id = $1 {lock or skip}`, seen.operationID)
	if err == nil {
		err = t.update(`UPDATE leases SET holder = $4, expires = {now} + $5 WHERE operation_id = $1 AND holder = $2 AND expires = $3`,
			seen.operationID, seen.holder, seen.expires, t.store.process.name, term.Microseconds())
	}
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	op, err := one(t.ctx, t.reader, (*Operation).columns, `
		UPDATE operations SET status = 'RUNNING', attempt = attempt + 1, started = CASE WHEN started = 0 THEN $2 ELSE started END
		WHERE id = $1 RETURNING `+operationColumns, seen.operationID, now())
	return &op, err
}

// renew extends this process's leases, and returns their operations. A locked one is being finished or taken over.
func (t *Tx) renew(term time.Duration) ([]int64, error) {
	return all(t.ctx, t.reader, column[int64], `
		UPDATE leases SET expires = {now} + $2
		WHERE operation_id IN (SELECT operation_id FROM leases WHERE holder = $1 {lock or skip})
		RETURNING operation_id`, t.store.process.name, term.Microseconds())
}

// postpone gives up the lease of an operation that is still unfinished, for anyone to take after a pause.
func (t *Tx) postpone(operationID int64, pause time.Duration) error {
	return t.do(`UPDATE leases SET holder = $2, expires = {now} + $4, failures = failures + 1 WHERE operation_id = $1 AND holder = $3`,
		operationID, "", t.store.process.name, pause.Microseconds())
}

// handOver gives up all of this process's leases, and offers their operations to the others.
func (t *Tx) handOver() error {
	ids, err := all(t.ctx, t.reader, column[int64],
		`UPDATE leases SET holder = $1, expires = 0 WHERE holder = $2 RETURNING operation_id`, "", t.store.process.name)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := t.transaction.offer(id); err != nil {
			return t.explain(err)
		}
	}
	return nil
}
