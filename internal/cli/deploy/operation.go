package deploy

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

	"github.com/dm-gateway/gateway/internal/cli/client"
	"github.com/dm-gateway/gateway/internal/cli/inspect"
	"github.com/dm-gateway/gateway/internal/cli/render"
	"github.com/dm-gateway/gateway/internal/cli/session"
	"github.com/dm-gateway/gateway/internal/cli/tty"
	"github.com/dm-gateway/gateway/internal/deployment/model"
)

// watch shows an operation's progress until it ends or ctx does.
func watch(ctx context.Context, api *client.Client, op *model.Operation, view *render.Progress) (*client.Operation, error) {
	defer view.Erase()
	for steps := 0; ; {
		// The server answers as soon as the operation ends. Until then, large ones are read less often.
		wait := min(150*time.Millisecond+time.Duration(steps)*time.Millisecond, 5*time.Second)
		now, err := client.Get[client.Operation](ctx, api, fmt.Sprintf("/operations/%s?steps=true&wait=%s", url.PathEscape(op.Name), wait))
		if err != nil {
			return nil, err
		}
		view.Show(now)
		if now.Done() {
			return now, nil
		}
		steps = len(now.Steps)
	}
}

// follow watches an operation that this command began to its end, and stops it on an interrupt.
func follow(ctx context.Context, p *session.Session, api *client.Client, op *model.Operation, view *render.Progress) (*client.Operation, error) {
	// Ctrl-C also ends the tee that reads our output, which must not end us before the stop is recorded and reported.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ended, err := watch(ctx, api, op, view)
	if err != nil && ctx.Err() != nil {
		p.Stderr.Print(tty.Line{tty.Yellow.Text("Stopping."), tty.Plain.Text(" Calls under way are being recorded; a second Ctrl-C quits at once.")})
		ctx = context.WithoutCancel(ctx)
		if failure := stop(ctx, api, op); failure != nil {
			p.Warn("the operation could not be stopped: " + failure.Error())
		}
		ended, err = watch(ctx, api, op, view)
	}
	if err != nil {
		return nil, client.WithHint(err, "Operation %s may still be running. The same command waits for it and carries on.", op.Name)
	}
	return ended, nil
}

// stop stops an operation, and never the one that has come after it.
func stop(ctx context.Context, api *client.Client, op *model.Operation) error {
	d, err := api.Deployment(ctx, op.Deployment)
	if client.IsNotFound(err) || err == nil && (d.Operation.Name != op.Name || d.Operation.Done()) {
		return nil
	}
	if err == nil {
		_, err = api.Start(ctx, http.MethodPost, client.DeploymentPath(d.Name)+":stop", client.Guarded{Fingerprint: d.Fingerprint})
	}
	return err
}

// awaitIdle returns the deployment once it has no unfinished operation. In this process, waiting for
// one that was left by a crash resumes it. An interrupt leaves it running, since it may be someone else's.
func awaitIdle(ctx context.Context, p *session.Session, api *client.Client) (*model.Deployment, error) {
	for {
		d, err := api.Deployment(ctx, p.Deployment)
		if err != nil || d.Operation.Done() {
			return d, err
		}
		if _, err := awaitEarlier(ctx, p, api, d.Operation); err != nil {
			return nil, err
		}
	}
}

// awaitIdleOrAbsent is awaitIdle for a deployment that need not exist.
func awaitIdleOrAbsent(ctx context.Context, p *session.Session, api *client.Client) error {
	if _, err := awaitIdle(ctx, p, api); !client.IsNotFound(err) {
		return err
	}
	return nil
}

func awaitEarlier(ctx context.Context, p *session.Session, api *client.Client, op *model.Operation) (*client.Operation, error) {
	p.Narration().Printf("Waiting for the unfinished %s that %s began at %s.", op.Noun(), op.User, render.ClockTime(op.Created))
	ended, err := watch(ctx, api, op, render.NewProgress(p.Narration(), false))
	if err != nil {
		return nil, err
	}
	for _, fault := range ended.Errors {
		p.Warn("that operation failed: " + fault.Error())
	}
	p.Narration().Print(nil)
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
func conclude(ctx context.Context, p *session.Session, api *client.Client, op *client.Operation, shown []model.Warning) error {
	p.WarnOf(slices.DeleteFunc(slices.Clone(op.Warnings), func(w model.Warning) bool { return slices.Contains(shown, w) }))
	result := outcome{Operation: op.Operation, Steps: append([]model.Step{}, op.Steps...)}
	lines := verdict(op)
	if len(op.Errors) == 0 && op.Type != model.OpDelete {
		state, err := inspect.ReadState(ctx, api, op.Deployment)
		if err != nil {
			p.Warn("the outputs cannot be read: " + err.Error())
		} else {
			result.Outputs, result.URLs = state.Outputs, state.URLs()
			lines = append(lines, state.Results()...)
		}
	}
	if err := p.Answer(result, lines); err != nil || len(op.Errors) == 0 {
		return err
	}
	return forThisCommand(&op.Operation)
}

func verdict(op *client.Operation) []tty.Line {
	var completed []model.Change
	for _, step := range op.Steps {
		if step.State == model.Completed {
			completed = append(completed, step.Change)
		}
	}
	done, took := render.Tally(model.JoinReplacements(completed), func(w render.Wording) string { return w.Done }), render.Elapsed(op.Ended.Sub(op.Created))
	var summary tty.Line
	switch {
	case len(op.Errors) > 0 && len(op.Steps) == 0:
		return nil
	case len(op.Errors) > 0:
		summary = tty.Line{tty.Alarm.Textf("Incomplete after %s: ", took), tty.Plain.Textf("%d of %s done.", len(completed), render.Count(len(op.Steps), "step"))}
	case op.Type == model.OpDelete:
		summary = tty.Line{tty.Green.Textf("Destroyed %s in %s: ", op.Deployment, took), tty.Plain.Text(cmp.Or(done, "it had no resources") + ".")}
	case len(op.Steps) == 0:
		summary = tty.Line{tty.Green.Text("No changes.")}
	default:
		summary = tty.Line{tty.Green.Textf("Applied %s in %s: ", op.Deployment, took), tty.Plain.Text(done + ".")}
	}
	if len(op.Steps) == 0 {
		return []tty.Line{summary}
	}
	return []tty.Line{nil, summary}
}

// forThisCommand words the API's hints in the command line's terms.
func forThisCommand(op *model.Operation) model.Faults {
	faults := slices.Clone(op.Errors)
	for i, fault := range faults {
		switch fault.Code {
		case model.CodeStopped:
			faults[i].Hint = "All that it began is recorded. Run the command again to carry on."
			if op.Provenance.Plan != "" {
				faults[i].Hint = "All that it began is recorded. A plan runs only once, so plan and apply again to carry on."
			}
		case model.CodeStalePlan:
			faults[i].Hint = "The plan is out of date. Make a new one."
		case model.CodeDataLoss:
			faults[i].Hint = "Add --allow-data-loss, or leave out --yes to review the plan."
		}
	}
	return faults
}
