package drift

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/upstream"
	"github.com/dm-gateway/gateway/internal/value"
)

const (
	checksQueue, sweepsQueue = "drift_checks", "drift_sweeps"
	// checkLimit keeps a deployment whose APIs hang from holding a worker.
	checkLimit = 10 * time.Minute
	// sweepBatch keeps each transaction short, so that running operations go on meanwhile.
	sweepBatch = 100
)

// Schedule checks every deployment once in each interval, however many replicas run it.
type Schedule struct {
	*Checker
	Interval time.Duration
	// Account, if set, names the service account that a project's calls are made as.
	Account func(project string) string
	// Accounts, if set, lists those that its deployments may choose.
	Accounts func(project string) []string
}

// Workers returns the schedule's workers by queue.
func (s Schedule) Workers() map[string]store.Worker {
	every := min(max(s.Interval/20, 250*time.Millisecond), time.Minute)
	return map[string]store.Worker{
		sweepsQueue: {AtOnce: 1, Every: every, Run: s.sweep},
		checksQueue: {AtOnce: atOnce, LongestPause: time.Minute, Run: s.check},
	}
}

// sweep queues a check of each deployment whose turn has come.
func (s Schedule) sweep(ctx context.Context, _ []byte) error {
	turns, err := s.Store.DriftTurns(ctx, s.Interval)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(turns, sweepBatch) {
		err := s.Store.Write(ctx, func(tx *store.Tx) error {
			for _, turn := range batch {
				if err := tx.BeginDriftTurn(turn, store.Job{Queue: checksQueue, Data: value.Encode(turn)}); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s Schedule) check(ctx context.Context, queued []byte) error {
	var turn store.DriftTurn
	if err := json.Unmarshal(queued, &turn); err != nil {
		return err
	}
	d, err := s.Store.Deployment(ctx, turn.Project, turn.Name)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	// It reads only what the deployment has recorded, wherever that lies.
	actor := model.Actor{Name: "drift schedule", Everywhere: true}
	if s.Account != nil {
		actor.ActAs = s.Account(d.Project)
	}
	if s.Accounts != nil {
		actor.Accounts = s.Accounts(d.Project)
	}
	reading, cancel := context.WithTimeout(upstream.InBackground(ctx), checkLimit)
	defer cancel()
	r := s.find(reading, model.Target{Project: d.Project, Name: d.Name, Actor: actor})
	if r.err != nil && ctx.Err() == nil {
		s.Log.Warn("drift check incomplete", zap.String("project", d.Project), zap.String("deployment", d.Name), zap.Error(r.faults()[0]))
	}
	return s.Store.Write(ctx, func(tx *store.Tx) error {
		err := keep(ctx, tx, d, r)
		overtaken := errors.Is(err, errOvertaken)
		if err != nil && !overtaken {
			return err
		}
		return tx.EndDriftTurn(turn.DeploymentID, overtaken)
	})
}
