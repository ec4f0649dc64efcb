package config

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dm-gateway/gateway/internal/crud/verbs"
	"github.com/dm-gateway/gateway/internal/deployment/cloud"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/template/python"
	"github.com/dm-gateway/gateway/internal/template/reference"
)

// Expander runs a config's templates.
type Expander struct {
	Templates *template.Expander
	Pool      *verbs.Pool
	// Outputs returns the function with which a target reads the outputs of other deployments.
	Outputs func(context.Context, model.Target) func(reference.OutputName) (any, error)
}

// Expand is Run in the target's Env. Templates draw new random values each time.
func (x Expander) Expand(ctx context.Context, t model.Target, source template.Source, at time.Time) (*template.Manifest, error) {
	env, err := x.Env(ctx, t, source, at)
	if err != nil {
		return nil, err
	}
	return x.Run(ctx, source, env)
}

// Env returns what a config's templates may read.
func (x Expander) Env(ctx context.Context, t model.Target, source template.Source, at time.Time) (env template.Env, err error) {
	env = template.Env{Project: t.Project, Deployment: t.Name, Username: t.Actor.Name, Time: at.Unix(), Output: x.Outputs(ctx, t)}
	if source.MayRead("project_number") {
		if env.ProjectNumber, err = x.Pool.For(t.Actor).Projects.Number(ctx, t.Project); err != nil {
			return env, model.Faults{cloud.FaultOf(fmt.Errorf("cannot read the project's number, which a template uses: %w", err))}
		}
	}
	return env, nil
}

// Run returns Faults for whatever running it again would not mend.
func (x Expander) Run(ctx context.Context, source template.Source, env template.Env) (*template.Manifest, error) {
	manifest, err := x.Templates.Expand(ctx, source, env)
	if manifest != nil {
		return manifest, nil // the plan reports repeated names with its other mistakes
	}
	if ctx.Err() != nil || errors.Is(err, python.ErrBusy) {
		return nil, err
	}
	code := model.CodeExpansion
	switch {
	case errors.Is(err, python.ErrTooMuchCPU):
		code = model.CodeExpansionCPU
	case errors.Is(err, python.ErrTooMuchMemory):
		code = model.CodeExpansionMemory
	case errors.Is(err, python.ErrTooMuchWallTime):
		code = model.CodeExpansionWallTime
	}
	if problems, ok := errors.AsType[document.Problems](err); ok {
		return nil, model.ProblemFaults(code, problems)
	}
	return nil, model.Faults{{Code: code, Message: err.Error()}}
}
