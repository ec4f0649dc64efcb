package transfer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dm-gateway/gateway/internal/deployment/config"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/registry"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/value"
)

// Foreign is a deployment as Deployment Manager has it.
type Foreign struct {
	Description string
	Labels      []model.Label
	// Manifest is the name of the one that Source, ExpandedConfig and Layout come from.
	Manifest string
	Created  time.Time
	Source   template.Source
	// ExpandedConfig declares the resources as they were last applied. It and Layout are YAML.
	ExpandedConfig, Layout string
	// Made has, by name, the resources that were created and the actions that ran.
	Made map[string]Made
	// Providers has the project's type providers by name. Those in use are registered, or all of them.
	Providers    map[string]json.RawMessage
	AllProviders bool
	// LeftOut and Warnings go into the report.
	LeftOut, Warnings []model.Warning
}

// Made is what Deployment Manager remembers of one resource.
type Made struct {
	URL             string
	FinalProperties map[string]any
	Created         time.Time
}

const fromDeploymentManager = "deploymentmanager"

// Import takes a deployment over from Deployment Manager, with no write to any resource. Until the
// deployment is changed here, importing it again replaces what was imported. The report also comes
// with Faults.
func (s *Service) Import(ctx context.Context, t model.Target, foreign Foreign, dryRun bool) (*model.ImportReport, error) {
	e, err := s.newEngine(ctx, t)
	if err != nil {
		return nil, err
	}
	past, err := readHistory(ctx, s.Expander, t, foreign)
	if err != nil {
		return nil, err
	}
	e.Kinds = importing{e.Kinds, &importer{engine: e, made: foreign.Made, remembered: past.remembered}}
	expansion := state.Expansion{Manifest: past.manifest}
	declared := e.Load(ctx, expansion)

	report := &model.ImportReport{Deployment: t.Name, DryRun: dryRun, Resources: []model.Imported{}, Warnings: slices.Concat(foreign.Warnings, past.warnings)}
	for _, f := range declared.Mistakes {
		report.Warnings = append(report.Warnings, model.Warning{Code: f.Code, Resource: f.Resource, Message: f.Message})
	}
	b := batch{target: t, origin: fromDeploymentManager}
	if b.providers, report.LeftOut, err = offerProviders(ctx, e, declared, foreign); err != nil {
		return nil, err
	}
	report.LeftOut = append(report.LeftOut, foreign.LeftOut...)

	plan := e.Plan(ctx, engine.Input{Config: declared, Remembered: past.remembered})
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	var faults model.Faults
	for _, step := range plan.Steps {
		report.Needs = append(report.Needs, needs(step.Want)...)
		faults = append(faults, b.collect(step, foreign, past.remembered[step.Resource], report)...)
	}
	if len(faults) > 0 {
		return report, faults
	}
	outputs, warnings := plan.Outputs()
	report.Warnings = engine.Distinct(append(report.Warnings, warnings...))
	b.prepare = func(tx *store.Tx) (*store.Deployment, error) {
		return makeRoom(ctx, tx, t, foreign, expansion.Applied(foreign.Manifest, outputs))
	}
	err = s.commit(ctx, b, report)
	if report.Repeated {
		report = &model.ImportReport{Deployment: t.Name, DryRun: dryRun, Repeated: true, Resources: []model.Imported{}, Needs: report.Needs}
	}
	return report, err
}

// offerProviders makes Deployment Manager's registered providers known to the engine, and
// returns those that the gateway is to register.
func offerProviders(ctx context.Context, e *engine.Engine, c *config.Config, foreign Foreign) (rows []store.Provider, leftOut []model.Warning, err error) {
	project := e.Cloud.Target.Project
	used := map[string]bool{}
	declared := map[string]bool{}
	for _, n := range c.Nodes {
		if n.DeclaresProvider() {
			declared[n.ProviderName()] = true
		} else if n.Parsed.Project == project {
			used[n.Parsed.Provider] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(foreign.Providers)) {
		if declared[name] || !used[name] && !foreign.AllProviders {
			continue
		}
		if _, err := e.Cloud.Types.Registration(ctx, name); err == nil {
			continue
		} else if !errors.Is(err, store.ErrNotFound) {
			return nil, nil, err
		}
		definition := foreign.Providers[name]
		err := e.Cloud.Types.Offer(name, func() (registry.Compiled, error) {
			if isRedacted(string(definition)) {
				return registry.Compiled{}, registry.ErrWithheld
			}
			return e.Cloud.Types.Compile(ctx, definition)
		})
		if err != nil {
			leftOut = append(leftOut, model.Warnf(model.WarnLeftOut, "", "type provider %s: %v", name, err))
		} else {
			rows = append(rows, store.Provider{Project: project, Name: name, Definition: definition})
		}
	}
	return rows, leftOut, nil
}

// collect adds a step's record to the batch, and what there is to say of it to the report. A mistake in what is
// declared only leaves the resource out. A failed read fails the import, since the resource may well be there.
func (b *batch) collect(step *engine.Step, foreign Foreign, remembered map[string]any, report *model.ImportReport) model.Faults {
	n := step.Node
	made, wasMade := foreign.Made[n.Name]
	mistakes := n.Mistakes
	switch {
	case len(mistakes) > 0:
	case !wasMade:
		report.Warnings = append(report.Warnings, model.Warnf(model.WarnImported, n.Name, "it is declared but was never made, so the next update makes it"))
		return nil
	case step.InConfig:
		mistakes = step.Faults
	case len(step.Faults) > 0:
		return step.Faults
	case step.Want.Type == nil:
		mistakes = n.Invalidf("type", "its provider, %s, was not imported", n.Parsed.Provider)
	}
	if len(mistakes) > 0 {
		report.LeftOut = append(report.LeftOut, leftOut(n.Name, mistakes, made.URL))
		if wasMade && (n.Action != "" || step.Want.Type != nil && step.Want.Type.Action() != nil) {
			b.records = append(b.records, ranAlready(n, made, remembered))
		}
		return nil
	}

	r := *step.Result.Record
	r.Created = cmp.Or(made.Created, r.Created)
	r.Updated = r.Created
	shown := r.Imported()
	shown.Drift = step.Drift
	report.Resources = append(report.Resources, shown)
	report.Warnings = append(report.Warnings, step.Warnings...)
	b.records = append(b.records, &r)
	if definition := step.Want.Definition; definition != nil {
		b.definitions = append(b.definitions, definition)
	}
	if declared := step.Result.Provider.Definition; declared != nil {
		b.providers = append(b.providers, store.Provider{Project: b.target.Project, Name: n.ProviderName(), RecordID: r.ID, Definition: declared})
	}
	return nil
}

func leftOut(name string, mistakes model.Faults, url string) model.Warning {
	var causes []string
	for _, f := range mistakes {
		f.Resource = ""
		f.Position = ""
		causes = append(causes, f.Error())
	}
	message := strings.Join(causes, "; ")
	if url != "" {
		message += fmt.Sprintf(" (it is %s)", url)
	}
	return model.Warning{Code: model.WarnLeftOut, Resource: name, Message: message}
}

// ranAlready remembers of an action that was left out at least that it has run.
func ranAlready(n *config.Node, made Made, remembered map[string]any) *state.Record {
	r := state.Record{
		ID: n.RecordID, Name: n.Name, Kind: state.KindAction, Type: n.TypeName, Key: state.ActionKey(n.Name),
		CallUnknown: true, Referenced: remembered, Created: made.Created,
	}.After(state.Found)
	return &r
}

// makeRoom clears what an earlier import of the deployment left, and stores its manifest.
func makeRoom(ctx context.Context, tx *store.Tx, t model.Target, foreign Foreign, expansion state.Expansion) (*store.Deployment, error) {
	d, origin, err := lockForImport(ctx, tx, t)
	if err != nil {
		return nil, err
	}
	m, err := tx.Manifest(ctx, d.ID, foreign.Manifest)
	switch changedHere := d.Operation != "" && origin != fromDeploymentManager; {
	case err != nil && !errors.Is(err, store.ErrNotFound):
	case changedHere && err == nil:
		return nil, errNothingToCommit
	case changedHere:
		return nil, nameTaken(t)
	case err == nil:
		err = tx.SetExpansion(m.ID, value.Encode(expansion))
	default:
		err = tx.InsertManifest(&store.Manifest{
			DeploymentID: d.ID, Name: foreign.Manifest, Created: foreign.Created, Source: value.Encode(foreign.Source), Expansion: value.Encode(expansion),
		})
	}
	if err != nil {
		return nil, err
	}
	earlier, err := tx.Records(ctx, d.ID)
	if err != nil {
		return nil, err
	}
	for _, row := range earlier {
		if err := tx.DeleteRecord(row.ID); err != nil {
			return nil, err
		}
	}
	d.Manifest = foreign.Manifest
	d.Data = value.Encode(state.DeploymentData{Description: foreign.Description, Labels: foreign.Labels})
	return d, nil
}
