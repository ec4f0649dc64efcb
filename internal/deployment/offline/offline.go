// Package offline checks a config with no credentials, state or network. It has no checks of its own to keep in
// step: it has the engine plan the config for a project in which nothing exists.
package offline

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"github.com/dm-gateway/gateway/internal/crud/verbs"
	"github.com/dm-gateway/gateway/internal/deployment/config"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/gates"
	"github.com/dm-gateway/gateway/internal/deployment/kinds"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/policy"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// Options name the operator's folders of provider files and of rules. Either may be empty.
type Options struct{ Providers, Policy string }

// Checker checks configs.
type Checker struct {
	catalog  *provider.Catalog
	rules    *policy.Set
	pool     *verbs.Pool
	expander *template.Expander
	// store stays empty. It lies in folder, which Close removes.
	store  *store.Store
	folder string
}

// Report is all that was found in one config.
type Report struct {
	Errors   model.Faults    `json:"errors"`
	Warnings []model.Warning `json:"warnings"`
}

var errNotFetched = &upstream.Error{Kind: upstream.Unavailable, Message: "nothing is fetched offline"}

// Open returns a Checker that trusts the templates which it is given.
func Open(ctx context.Context, opts Options) (*Checker, error) {
	catalog, err := provider.NewCatalog(provider.Options{
		Dir: opts.Providers, Fetch: func(context.Context, string) ([]byte, error) { return nil, errNotFetched },
	})
	if err != nil {
		return nil, model.InSettings(err)
	}
	rules, err := policy.Load(ctx, opts.Policy, catalog)
	if err != nil {
		return nil, model.InSettings(err)
	}
	emptyProject, err := upstream.New(ctx, upstream.Options{Handler: http.HandlerFunc(answerNotFound)})
	if err != nil {
		return nil, err
	}
	c := &Checker{catalog: catalog, rules: rules, pool: verbs.NewPool(verbs.Options{Upstream: emptyProject, Catalog: catalog})}
	if c.folder, err = os.MkdirTemp("", "gateway-validate-"); err != nil {
		return nil, err
	}
	if c.store, err = store.Open(ctx, filepath.Join(c.folder, "state.db")); err != nil {
		return nil, errors.Join(err, os.RemoveAll(c.folder))
	}
	c.expander = template.NewExpander(template.Options{TrustTemplates: true})
	return c, nil
}

func answerNotFound(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusNotFound)
	_, _ = w.Write([]byte(`{"error": {"code": 404, "status": "NOT_FOUND", "message": "nothing is read offline"}}`)) // it is in memory
}

// Close leaves nothing behind.
func (c *Checker) Close() error {
	c.expander.Close()
	return errors.Join(c.store.Close(), os.RemoveAll(c.folder))
}

// Check returns an error if the config cannot be expanded, or ctx ends.
func (c *Checker) Check(ctx context.Context, source template.Source, env template.Env) (Report, error) {
	manifest, err := c.expander.Expand(ctx, source, env)
	if manifest == nil { // with one, the plan reports repeated names among its other mistakes
		return Report{}, err
	}
	target := model.Target{Project: env.Project, Name: env.Deployment, Actor: model.Actor{Name: env.Username, Everywhere: true}}
	e, err := kinds.NewEngine(ctx, target, c.pool.For(target.Actor), c.store, c.catalog)
	if err != nil {
		return Report{}, err
	}
	e.Kinds = unreadKinds{e.Kinds}
	loaded := config.Load(state.Expansion{Manifest: manifest, Verbatim: true}, env.Project, sparingUnfetched(e.TypeFinder(ctx)))
	plan := e.Plan(ctx, engine.Input{Config: loaded, Offline: true})
	if ctx.Err() != nil {
		return Report{}, context.Cause(ctx)
	}
	rules := gates.NewPolicy(c.rules, e.Cloud)
	shown := plan.Show(ctx, rules)
	report := Report{Errors: slices.Concat(plan.Mistakes, shown.Refusals()), Warnings: slices.Concat(shown.Warnings, rules.Warnings())}
	for _, step := range plan.Steps {
		report.addUnplanned(step)
	}
	return report, nil
}

// sparingUnfetched treats an operator's provider whose description must be fetched like one that a project
// registered: its types are not known, and are no mistake.
func sparingUnfetched(find config.TypeFinder) config.TypeFinder {
	return func(text string) (provider.Name, *provider.Type, error) {
		name, t, err := find(text)
		if errors.Is(err, errNotFetched) {
			name.Project = "gcp-types"
			return name, nil, nil
		}
		return name, t, err
	}
}

// addUnplanned tells why a step could not be planned, unless that is among the plan's mistakes.
func (r *Report) addUnplanned(step *engine.Step) {
	if step.InConfig || step.OutOfReach {
		return
	}
	if step.Action != "" && step.Want.Type == nil {
		r.Warnings = append(r.Warnings, model.Warnf(model.WarnNotChecked, step.Resource, "its properties were not checked, since the description of %s is not built in", step.Type))
	}
	for _, fault := range step.Faults {
		if fault.Call == nil {
			fault.Position = step.Fault().Position
			r.Errors = append(r.Errors, fault)
		} else {
			r.Warnings = append(r.Warnings, model.Warnf(model.WarnNotChecked, step.Resource, "it was checked only in part, since the rest takes a call to %s", fault.Call.MethodID))
		}
	}
}
