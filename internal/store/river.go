package store

import (
	"context"
	"database/sql"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/rivermigrate"
)

// offerJob brings a waiting operation to one replica's attention. The job ends there: River rescues jobs
// by their age, so what says who runs an operation, for however long, is the operation's lease.
type offerJob struct {
	OperationID int64 `json:"operation_id"`
}

func (offerJob) Kind() string { return "offer_operation" }

// quiet drops the libraries' own logs: their errors are returned, or met and logged by the dispatcher too.
func quiet() *slog.Logger { return slog.New(slog.DiscardHandler) }

func newJobInserter(db *sql.DB) (*river.Client[*sql.Tx], error) {
	// An inserter sends at most one notification in each FetchCooldown.
	return river.NewClient(riverdatabasesql.New(db), &river.Config{Logger: quiet(), FetchCooldown: river.FetchCooldownMin})
}

func (t *postgresTransaction) offer(operationID int64) error {
	_, err := t.jobs.InsertTx(t.ctx, t.tx, offerJob{operationID}, nil)
	return err
}

func (b *postgresBackend) migrateRiver(ctx context.Context) error {
	migrator, err := rivermigrate.New(riverdatabasesql.New(b.db), &rivermigrate.Config{Logger: quiet()})
	if err != nil {
		return err
	}
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}

func (b *postgresBackend) listen(offered func()) (func(context.Context) error, error) {
	config := b.config.Copy()
	config.MinConns, config.MaxConns = 0, 1
	listener, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		return nil, err
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(context.Context, *river.Job[offerJob]) error {
		offered()
		return nil
	}))
	client, err := river.NewClient(riverdatabasesql.NewWithPgxListener(b.db, listener), &river.Config{
		Logger:                      quiet(),
		Workers:                     workers,
		Queues:                      map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 32}},
		FetchCooldown:               river.FetchCooldownMin,
		CompletedJobRetentionPeriod: time.Minute,
	})
	if err == nil {
		err = client.Start(context.Background())
	}
	if err != nil {
		listener.Close()
		return nil, err
	}
	return func(ctx context.Context) error {
		defer listener.Close()
		return client.StopAndCancel(ctx)
	}, nil
}
