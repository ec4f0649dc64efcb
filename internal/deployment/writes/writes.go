// Package writes creates, updates and deletes one resource, and leaves its record saying what is true however that ends.
package writes

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/await"
	"github.com/dm-gateway/gateway/internal/crud/verbs"
	"github.com/dm-gateway/gateway/internal/deployment/baseline"
	"github.com/dm-gateway/gateway/internal/deployment/cloud"
	"github.com/dm-gateway/gateway/internal/deployment/compare"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/grants"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/merge"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/upstream"
	"github.com/dm-gateway/gateway/internal/value"
)

// Job is what was planned for a resource.
type Job struct {
	Cloud *cloud.Reader
	Want  *engine.Want
	// Have is the record, if there is one, and Draft is what it becomes but for what the API answers.
	Have  *state.Record
	Draft state.Record
	// Comparison is set if the resource exists.
	Comparison *compare.Comparison
	Grants     grants.Changes
	// Unread is set when the API would not say whether it exists.
	Unread bool
	// Supplanted is set when the live resource is another one under the recorded name.
	Supplanted bool
}

// Create makes the resource and its grants.
func (j *Job) Create(ctx context.Context, w *engine.Writer) (engine.Result, error) {
	r, resource := j.recordToCreate(ctx)
	written, err := w.Do(ctx, engine.Write{Action: model.Create, Record: r, Resource: resource, Send: engine.SendCreate(resource)})
	switch {
	case written.Event == state.Refused && upstream.KindOf(err) == upstream.AlreadyExists && r.Identity.Known() && !j.Unread:
		return engine.Result{}, engine.Outdated(err)
	case written.Event == state.Failed && written.Record != nil:
		return engine.Result{}, errors.Join(err, j.recordLeftovers(ctx, w, resource, *written.Record))
	case written.Event == "" && written.Record != nil && written.Record.Intent().Pending == nil:
		return engine.Result{}, cmp.Or(j.noteMissing(w, resource, *written.Record), err)
	case err != nil:
		return engine.Result{}, err
	}
	r = *written.Record
	r.Referenced = j.referenced(ctx, written.Answer.Body)
	if read := j.readInFull(ctx, &r, written.Answer); read != nil {
		r.Baseline = j.keeper().Created(ctx, baseline.Snapshot{Record: &r, Body: read})
	}
	j.Cloud.ForgetPolicy(r.Identity)
	made := *j
	if made.Grants, err = j.evictingInitialGrants(ctx, r); err != nil {
		return engine.Result{}, errors.Join(err, w.Save(&r))
	}
	return made.grant(ctx, w, r, written.Answer.Body)
}

// evictingInitialGrants holds an exact policy to the config from the start, though the server has filled it.
func (j *Job) evictingInitialGrants(ctx context.Context, r state.Record) (grants.Changes, error) {
	if !j.Want.Type.Traits().HasInitialGrants() || !grants.HasExact(j.Want) {
		return j.Grants, nil
	}
	resource := j.Want.Resource
	resource.Identity = r.Identity
	policy, err := j.Cloud.Policy(ctx, resource)
	if err != nil {
		return j.Grants, err
	}
	return j.Grants.WithEvictions(ctx, j.Cloud, j.Want, r, policy)
}

func (j *Job) recordToCreate(ctx context.Context) (state.Record, crud.Resource) {
	want := j.Want
	r := j.Draft
	r.Applied = want.Body
	r.Observed = nil
	r.Referenced = nil
	r.Echoes = compare.Echoes(ctx, j.Cloud, want)
	r.Grants = grants.Unconfirmed(r.Grants)
	r.Created = time.Now().UTC()
	r.Updated = r.Created
	r.Missing = time.Time{}
	if j.Have != nil {
		r.Recreated = r.Created
	}

	// Some fields take a second call, and the resource may exist without them.
	later := map[string]any{}
	for _, name := range want.Type.Routes().SetAfterCreate() {
		later[name] = want.Body[name]
	}
	r.Unconfirmed = state.PathTexts(compare.Paths(merge.Diff(map[string]any{}, later)))
	if len(want.Members) > 0 { // a long list takes several calls too
		r.Unconfirmed = append(r.Unconfirmed, document.Path{}.Field(want.Type.Traits().Each()).String())
	}

	resource := want.Resource
	if !want.Identity.Known() || r.RequestedKey != "" { // the server will name it anew
		resource.Identity = want.Identity
		r.Identity = want.Identity
		r.Key = r.RequestedKey
		r.RequestedKey = ""
	}
	return r, resource
}

// noteMissing records that an unanswered create has left nothing, so that it gives no claim to what someone makes later.
func (j *Job) noteMissing(w *engine.Writer, resource crud.Resource, r state.Record) error {
	if !r.Identity.Known() || !resource.Type.Can(binding.Get) {
		return nil
	}
	resource.Identity = r.Identity
	began := time.Now().UTC()
	if live, unread := j.Cloud.ReadFresh(w.Settling(), resource, nil); unread != nil || live != nil {
		return nil //nolint:nilerr // it stays in doubt, for the next plan's read
	}
	r.Missing = began
	return w.Save(&r)
}

// recordLeftovers keeps what a failed create has made, such as a service whose first revision does not start.
func (j *Job) recordLeftovers(ctx context.Context, w *engine.Writer, resource crud.Resource, r state.Record) error {
	resource.Identity = r.Identity
	switch left, err := j.Cloud.ReadFresh(ctx, resource, &r); {
	case err != nil:
		return nil // it stays in doubt, for the next plan's read
	case left != nil:
		r.Observed = compare.ObserveCreate(j.Cloud, resource.Type, r.Applied, left.Body)
		r.Baseline = j.keeper().Created(ctx, baseline.Snapshot{Record: &r, Body: left.Body})
		r = r.Seen(left.Body)
		return w.Save(&r)
	case j.Have.Made():
		return w.Save(j.Have)
	}
	return w.Save(nil)
}

// referenced picks from a create's answer what references read.
func (j *Job) referenced(ctx context.Context, answer map[string]any) map[string]any {
	if len(j.Want.Node.Referenced) == 0 {
		return nil
	}
	answer = j.Cloud.Secrets.Recognize(ctx, answer, j.Want.Sent())
	values := map[string]any{}
	for _, path := range j.Want.Node.Referenced {
		if found, ok := value.At(answer, path); ok && len(path) > 0 {
			values[path.String()] = found
		}
	}
	return values
}

func (j *Job) grant(ctx context.Context, w *engine.Writer, r state.Record, body map[string]any, warnings ...model.Warning) (engine.Result, error) {
	r, err := j.Grants.Apply(ctx, j.Cloud, w, j.Want.Resource, r)
	if err == nil {
		r.Baseline = j.keeper().Granted(ctx, j.Want.Resource, &r, j.Grants.Release)
	}
	return engine.Result{Record: &r, Body: body, Warnings: warnings}, err
}

// Replace deletes the resource and makes it again.
func (j *Job) Replace(ctx context.Context, w *engine.Writer) (engine.Result, error) {
	if err := Delete(ctx, j.Cloud, w, j.Want.Resource, *j.Have); err != nil {
		return engine.Result{}, err
	}
	gone := j.Have.After(state.Lost)
	if err := w.Save(&gone); err != nil {
		return engine.Result{}, err
	}
	anew := *j
	anew.Have = &gone
	return anew.Create(ctx, w)
}

// Delete deletes a resource and waits until it is gone. Its record stays.
func Delete(ctx context.Context, reader *cloud.Reader, w *engine.Writer, resource crud.Resource, r state.Record) error {
	written, err := w.Do(ctx, engine.Write{Action: model.Delete, Record: r, Resource: resource, Send: engine.SendDelete(resource)})
	if cloud.IsGone(err) {
		return nil
	}
	// A delete may fail because another, such as ours whose answer was lost, ended first.
	if written.Event == state.Failed && resource.Type.Can(binding.Get) {
		if live, unread := reader.ReadFresh(ctx, resource, &r); unread == nil && live == nil {
			return nil
		}
	}
	return err
}

// ValidateUpdate has the API check the update without making it.
func (j *Job) ValidateUpdate(ctx context.Context) error {
	write, err := j.Comparison.Write(ctx)
	if err != nil {
		return err
	}
	return j.Cloud.ValidateUpdate(ctx, j.Want.Resource, j.Comparison.Live, write)
}

// Idle reports whether a resource that exists needs no write and no wait.
func (j *Job) Idle() bool {
	return len(j.Comparison.Changes) == 0 && j.Comparison.Live.State == crud.Ready && !j.Supplanted && len(j.Grants.Add)+len(j.Grants.Release)+len(j.Grants.Handover) == 0
}

// Kept returns the record that an idle job leaves.
func (j *Job) Kept(ctx context.Context) state.Record {
	r, _ := j.Comparison.Written(ctx, j.Draft, j.Comparison.Live.Body)
	r.Baseline = j.keeper().Granted(ctx, j.Want.Resource, &r, nil)
	return r
}

// Update writes the changes, if there are any, and the grants.
func (j *Job) Update(ctx context.Context, w *engine.Writer) (engine.Result, error) {
	c := j.Comparison
	if j.Supplanted { // our grants went with the first one's policy, so those that it has are someone else's
		if err := w.Commit(func(tx *store.Tx) error { return state.DisownClaims(tx, j.Have) }); err != nil {
			return engine.Result{}, err
		}
	}
	// A rollout that failed with no change in the config, as when an image was not pushed yet, is tried again.
	if len(c.Changes) > 0 || c.Live.State == crud.Failed && j.Want.Type.Can(binding.Update) {
		return j.write(ctx, w)
	}
	r, _ := c.Written(ctx, j.Draft, c.Live.Body)
	if c.Live.State == crud.Ready {
		return j.grant(ctx, w, r, c.Live.Body)
	}
	ready, err := j.Cloud.AwaitReady(ctx, j.Want.Resource)
	if err != nil {
		return engine.Result{}, err
	}
	r.Baseline = c.BaselineAfter(ctx, &r, ready.Body)
	return j.grant(ctx, w, r.Seen(ready.Body), ready.Body)
}

func (j *Job) write(ctx context.Context, w *engine.Writer) (engine.Result, error) {
	c := j.Comparison
	write, err := c.Write(ctx)
	if err != nil {
		return engine.Result{}, err
	}
	written, err := w.Do(ctx, engine.Write{Action: model.Update, Record: c.InDoubt(ctx, j.Draft, c.Changes), Resource: j.Want.Resource,
		Send: func(ctx context.Context, client *verbs.Client, options crud.WriteOptions) (*await.Pending, error) {
			return client.Writer.Update(ctx, j.Want.Resource, c.Live, write, options)
		}})
	switch {
	case written.Event == state.Refused:
		return engine.Result{}, j.afterRefusal(ctx, w, err)
	case written.Event == state.Failed:
		return engine.Result{}, errors.Join(err, j.afterFailure(ctx, w, *written.Record))
	case err != nil:
		return engine.Result{}, err
	}
	return j.readBack(ctx, w, written.Answer)
}

// afterRefusal keeps in doubt only the fields that did change: an update may take several calls.
func (j *Job) afterRefusal(ctx context.Context, w *engine.Writer, cause error) error {
	c := j.Comparison
	var landed []merge.Change
	if upstream.KindOf(cause) == upstream.Conflict {
		cause = engine.Conflict(cause)
	} else {
		now, err := j.Cloud.ReadFresh(ctx, j.Want.Resource, w.Record())
		if err != nil || now == nil {
			return cause
		}
		landed = slices.DeleteFunc(slices.Clone(c.Changes), func(change merge.Change) bool {
			top := change.Path[0].Key // each call takes whole top-level fields
			return value.Equal(c.Live.Body[top], now.Body[top])
		})
	}
	r := c.InDoubt(ctx, j.Draft, landed)
	if err := w.Save(&r); err != nil {
		return err
	}
	return cause
}

// afterFailure ends the doubt about a write whose rollout failed, if the resource holds it all the same.
// The next update then knows exactly which fields and elements are the config's.
func (j *Job) afterFailure(ctx context.Context, w *engine.Writer, doubted state.Record) error {
	c := j.Comparison
	now, err := j.Cloud.ReadFresh(ctx, j.Want.Resource, &doubted)
	if err != nil || now == nil || now.State != crud.Failed || value.Equal(now.Body, c.Live.Body) {
		return nil
	}
	r, ineffective := c.Written(ctx, doubted, now.Body)
	if len(ineffective) == len(c.Changes) {
		return nil
	}
	r.Echoes = doubted.Echoes
	return w.Save(&r)
}
