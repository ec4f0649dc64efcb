package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/dm-gateway/gateway/internal/deployment/model"
)

// operation is an operation with its steps.
type operation struct {
	model.Operation
	Steps []model.Step `json:"steps"`
}

// watch shows an operation's progress until it ends or ctx does.
func watch(ctx context.Context, api *client, op *model.Operation, view *progress) (*operation, error) {
	defer view.erase()
	for steps := 0; ; {
		// The server answers as soon as the operation ends. Until then, large ones are read less often.
		wait := min(150*time.Millisecond+time.Duration(steps)*time.Millisecond, 5*time.Second)
		now, err := get[operation](ctx, api, fmt.Sprintf("/operations/%s?steps=true&wait=%s", url.PathEscape(op.Name), wait))
		if err != nil {
			return nil, err
		}
		view.show(now)
		if now.Done() {
			return now, nil
		}
		steps = len(now.Steps)
	}
}

// follow watches an operation that this command began to its end, and stops it on an interrupt.
func (p *program) follow(ctx context.Context, api *client, op *model.Operation, view *progress) (*operation, error) {
	// Ctrl-C also ends the tee that reads our output, which must not end us before the stop is recorded and reported.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ended, err := watch(ctx, api, op, view)
	if err != nil && ctx.Err() != nil {
		p.stderr.print(line{{yellow, "Stopping."}, {plain, " Calls under way are being recorded; a second Ctrl-C quits at once."}})
		ctx = context.WithoutCancel(ctx)
		if failure := stop(ctx, api, op); failure != nil {
			p.warn("the operation could not be stopped: " + failure.Error())
		}
		ended, err = watch(ctx, api, op, view)
	}
	if err != nil {
		return nil, withHint(err, "Operation %s may still be running. The same command waits for it and carries on.", op.Name)
	}
	return ended, nil
}

// stop stops an operation, and never the one that has come after it.
func stop(ctx context.Context, api *client, op *model.Operation) error {
	d, err := api.deployment(ctx, op.Deployment)
	if isNotFound(err) || err == nil && (d.Operation.Name != op.Name || d.Operation.Done()) {
		return nil
	}
	if err == nil {
		_, err = api.start(ctx, http.MethodPost, deploymentPath(d.Name)+":stop", guarded{d.Fingerprint})
	}
	return err
}

// awaitIdle returns the deployment once it has no unfinished operation. In this process, waiting for
// one that was left by a crash resumes it. An interrupt leaves it running, since it may be someone else's.
func (p *program) awaitIdle(ctx context.Context, api *client) (*model.Deployment, error) {
	for {
		d, err := api.deployment(ctx, p.deployment)
		if err != nil || d.Operation.Done() {
			return d, err
		}
		if _, err := p.awaitEarlier(ctx, api, d.Operation); err != nil {
			return nil, err
		}
	}
}

func (p *program) awaitEarlier(ctx context.Context, api *client, op *model.Operation) (*operation, error) {
	p.narration().printf("Waiting for the unfinished %s that %s began at %s.", op.Noun(), op.User, clockTime(op.Created))
	ended, err := watch(ctx, api, op, newProgress(p.narration(), false))
	if err != nil {
		return nil, err
	}
	for _, fault := range ended.Errors {
		p.warn("that operation failed: " + fault.Error())
	}
	p.narration().print(nil)
	return ended, nil
}

// outcome is the result of a command that changes a deployment.
type outcome struct {
	Operation model.Operation `json:"operation"`
	Steps     []model.Step    `json:"steps"`
	Outputs   []model.Output  `json:"outputs,omitempty"`
	// URLs has, by resource, where each service answers.
	URLs map[string]string `json:"urls,omitempty"`
}

// conclude reports how an operation ended, but for the warnings that were shown with its plan.
func (p *program) conclude(ctx context.Context, api *client, op *operation, shown []model.Warning) error {
	p.warnOf(slices.DeleteFunc(slices.Clone(op.Warnings), func(w model.Warning) bool { return slices.Contains(shown, w) }))
	result := outcome{Operation: op.Operation, Steps: append([]model.Step{}, op.Steps...)}
	lines := verdict(op)
	if len(op.Errors) == 0 && op.Type != model.OpDelete {
		state, err := readState(ctx, api, op.Deployment)
		if err != nil {
			p.warn("the outputs cannot be read: " + err.Error())
		} else {
			result.Outputs, result.URLs = state.Outputs, state.urls()
			lines = append(lines, state.results()...)
		}
	}
	if err := p.answer(result, lines); err != nil || len(op.Errors) == 0 {
		return err
	}
	return forThisCommand(op.Errors)
}

func verdict(op *operation) []line {
	var completed []model.Change
	for _, step := range op.Steps {
		if step.State == model.Completed {
			completed = append(completed, step.Change)
		}
	}
	done, took := tally(completed, func(w wording) string { return w.done }), elapsed(op.Ended.Sub(op.Created))
	var summary line
	switch {
	case len(op.Errors) > 0 && len(op.Steps) == 0:
		return nil
	case len(op.Errors) > 0:
		summary = line{alarm.of("Incomplete after %s: ", took), plain.of("%d of %s done.", len(completed), count(len(op.Steps), "step"))}
	case op.Type == model.OpDelete:
		summary = line{green.of("Destroyed %s in %s: ", op.Deployment, took), {plain, cmp.Or(done, "it had no resources") + "."}}
	case len(op.Steps) == 0:
		summary = line{{green, "No changes."}}
	default:
		summary = line{green.of("Applied %s in %s: ", op.Deployment, took), {plain, done + "."}}
	}
	if len(op.Steps) == 0 {
		return []line{summary}
	}
	return []line{nil, summary}
}

// forThisCommand words the API's hints in the command line's terms.
func forThisCommand(faults model.Faults) model.Faults {
	faults = slices.Clone(faults)
	for i, fault := range faults {
		switch fault.Code {
		case model.CodeStopped:
			faults[i].Hint = "All that it began is recorded. Run the command again to carry on."
		case model.CodeStalePlan:
			faults[i].Hint = "The plan is out of date (PLAN_OUT_OF_DATE). Make a new one."
		case model.CodeDataLoss:
			faults[i].Hint = "Add --allow-data-loss, or leave out --yes to review the plan."
		}
	}
	return faults
}

func elapsed(d time.Duration) string {
	if d < time.Minute {
		return fmt.Sprintf("%.1fs", max(d, 0).Seconds())
	}
	return d.Round(time.Second).String()
}

func clockTime(t time.Time) string { return t.Local().Format(time.DateTime) }
