// Package drift checks deployments for outside changes, on request and on a schedule, and keeps the results.
package drift

import (
	"cmp"
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"github.com/dm-gateway/gateway/internal/deployment/events"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/parallel"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/value"
)

const (
	// atOnce bounds the checks of one request, and a replica's scheduled ones.
	atOnce = 4
	// largestPage keeps a request for a whole project within its time.
	largestPage = 20
)

// errOvertaken is for a check whose findings may be an operation's own work, or older than those that are stored.
var errOvertaken = errors.New("the deployment changed while it was checked")

// Checker is safe for concurrent use.
type Checker struct {
	Store *store.Store
	// Find returns a deployment's drift. If some resources cannot be read, it gives their Faults with the drift of the others.
	Find func(context.Context, model.Target) (*model.Plan, error)
	Log  *zap.Logger
}

func (c *Checker) find(ctx context.Context, t model.Target) result {
	began := time.Now()
	plan, err := c.Find(ctx, t)
	return result{plan, err, began}
}

// Check is Find that keeps the result.
func (c *Checker) Check(ctx context.Context, t model.Target) (*model.Plan, error) {
	d, err := state.FindDeployment(ctx, c.Store, t.Project, t.Name)
	if err != nil {
		return nil, err
	}
	r := c.checkNow(ctx, d, t.Actor)
	return r.plan, r.err
}

// CheckAll checks one page of a project's deployments. One that cannot be checked hides no other.
func (c *Checker) CheckAll(ctx context.Context, project string, actor model.Actor, page model.Page) ([]*model.DriftReport, string, error) {
	page.Size = min(cmp.Or(page.Size, largestPage), largestPage)
	rows, next, err := c.Store.Deployments(ctx, project, store.Page(page))
	slots := make(chan struct{}, atOnce)
	var checks []func()
	reports, next, err := state.ConvertPage(rows, next, err, func(d *store.Deployment) (*model.DriftReport, error) {
		report := new(model.DriftReport)
		checks = append(checks, func() {
			slots <- struct{}{}
			defer func() { <-slots }()
			*report = c.checkNow(ctx, d, actor).report(d.Name)
		})
		return report, nil
	})
	parallel.Together(checks...)
	return reports, next, err
}

// checkNow is for a caller who waits, and who gets the result even if it cannot be kept.
func (c *Checker) checkNow(ctx context.Context, d *store.Deployment, actor model.Actor) result {
	r := c.find(ctx, model.Target{Project: d.Project, Name: d.Name, Actor: actor})
	err := c.Store.Write(ctx, func(tx *store.Tx) error { return keep(ctx, tx, d, r) })
	if err != nil && ctx.Err() == nil && !errors.Is(err, errOvertaken) {
		c.Log.Warn("the result of a drift check was not kept", zap.String("project", d.Project), zap.String("deployment", d.Name), zap.Error(err))
	}
	return r
}

// keep stores a result and announces what is new in it. checked is the deployment as it was before the check.
func keep(ctx context.Context, tx *store.Tx, checked *store.Deployment, r result) error {
	d, err := tx.LockDeployment(checked.Project, checked.Name)
	if errors.Is(err, store.ErrNotFound) {
		return errOvertaken
	} else if err != nil {
		return err
	}
	stored, err := tx.Drift(ctx, d.ID)
	if err != nil {
		return err
	}
	if stored.Busy || d.Fingerprint != checked.Fingerprint || stored.Checked.After(r.began) {
		return errOvertaken
	}
	stored.State = string(r.state())
	stored.Checked = r.began
	stored.Report = value.Encode(r.report(d.Name))
	// A process with no webhook, such as a CLI on a server's state, leaves the news for one that has.
	if tx.KeepsEvents() {
		announced, err := state.Decode[[]events.Finding](stored.Announced)
		if err != nil {
			return err
		}
		found := r.findings(announced)
		if err := events.DriftChanged(tx, d, announced, found); err != nil {
			return err
		}
		stored.Announced = value.Encode(found)
	}
	return tx.PutDrift(d.ID, stored)
}
