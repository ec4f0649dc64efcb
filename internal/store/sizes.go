package store

import (
	"context"
)

// These tell what a read would return, in bytes unless they say otherwise, and read none of it. What is missing has none.

// Volume is a number of rows, and the bytes of their payloads.
type Volume struct{ Rows, Bytes int }

func (v *Volume) columns() []any { return []any{&v.Rows, &v.Bytes} }

// RecordsVolume is that of a deployment's records.
func (r reader) RecordsVolume(ctx context.Context, deploymentID int64) (Volume, error) {
	return one(ctx, r, (*Volume).columns, `SELECT count(*), coalesce(sum(length(data)), 0) FROM records WHERE deployment_id = $1`, deploymentID)
}

// StepsVolume is that of an operation's steps.
func (r reader) StepsVolume(ctx context.Context, operationID int64) (Volume, error) {
	return one(ctx, r, (*Volume).columns, `SELECT count(*), coalesce(sum(length(data)), 0) FROM steps WHERE operation_id = $1`, operationID)
}

// Sizes are those of the payloads of a manifest or a saved plan. Only a plan has Data.
type Sizes struct{ Source, Expansion, Data int }

// Total is all three together.
func (s Sizes) Total() int { return s.Source + s.Expansion + s.Data }

func (s *Sizes) columns() []any { return []any{&s.Source, &s.Expansion, &s.Data} }

const sumOfSizes = `SELECT coalesce(sum(length(source)), 0), coalesce(sum(length(expansion)), 0), `

// ManifestSizes are those of one manifest.
func (r reader) ManifestSizes(ctx context.Context, deploymentID int64, name string) (Sizes, error) {
	return one(ctx, r, (*Sizes).columns, sumOfSizes+`0 FROM manifests WHERE deployment_id = $1 AND name = $2`, deploymentID, name)
}

// HistorySizes are those of all of a deployment's manifests together.
func (r reader) HistorySizes(ctx context.Context, deploymentID int64) (Sizes, error) {
	return one(ctx, r, (*Sizes).columns, sumOfSizes+`0 FROM manifests WHERE deployment_id = $1`, deploymentID)
}

// PlanSizes are those of one saved plan.
func (r reader) PlanSizes(ctx context.Context, project, deployment, name string) (Sizes, error) {
	return one(ctx, r, (*Sizes).columns,
		sumOfSizes+`coalesce(sum(length(data)), 0) FROM saved_plans WHERE project = $1 AND deployment = $2 AND name = $3`, project, deployment, name)
}

// PlansSizes has the size of the Data of each plan on a page of Plans.
func (r reader) PlansSizes(ctx context.Context, project, deployment string, page Page) ([]int, error) {
	before, err := page.beforeID()
	if err != nil {
		return nil, err
	}
	return all(ctx, r, column[int], `SELECT coalesce(length(data), 0) FROM saved_plans
		WHERE project = $1 AND deployment = $2 AND id < $3 ORDER BY id DESC LIMIT $4`, project, deployment, before, page.size()+1)
}

// RecordEntry stands for a record that has not been read.
type RecordEntry struct {
	ID, Name string
	Size     int
}

// RecordIndex lists a deployment's records, in no order.
func (r reader) RecordIndex(ctx context.Context, deploymentID int64) ([]RecordEntry, error) {
	return all(ctx, r, func(e *RecordEntry) []any { return []any{&e.ID, &e.Name, &e.Size} },
		`SELECT id, name, coalesce(length(data), 0) FROM records WHERE deployment_id = $1`, deploymentID)
}
