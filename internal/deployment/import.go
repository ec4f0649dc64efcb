package deployment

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

	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
)

// Foreign is a deployment as Deployment Manager has it.
type Foreign struct {
	Description string
	Labels      []Label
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
	LeftOut, Warnings []Warning
}

// Made is what Deployment Manager remembers of one resource.
type Made struct {
	URL             string
	FinalProperties map[string]any
	Created         time.Time
}

const fromDeploymentManager = "deploymentmanager"

// importer is the session of one Import.
type importer struct {
	*session
	foreign Foreign
	// recovered has, by resource and path, the values that Deployment Manager gave to references.
	recovered map[string]map[string]any
}

// Import takes a deployment over from Deployment Manager, with no write to any resource. Until the
// deployment is changed here, importing it again replaces what was imported. The report also comes
// with Faults.
func (s *Service) Import(ctx context.Context, t Target, foreign Foreign, dryRun bool) (*ImportReport, error) {
	if err := validateName("deployment", t.Name); err != nil {
		return nil, err
	}
	session, err := s.newSession(ctx, t, 0, Policy{})
	if err != nil {
		return nil, err
	}
	session.planning, session.warnings = false, slices.Clone(foreign.Warnings)
	im := &importer{session: session, foreign: foreign}
	report := &ImportReport{Deployment: t.Name, DryRun: dryRun, Resources: []Imported{}}
	expanded, err := im.firstManifest(ctx)
	if err != nil {
		return nil, err
	}
	var in intake
	if in.providers, report.LeftOut, err = im.offerProviders(ctx); err != nil {
		return nil, err
	}
	report.LeftOut = append(report.LeftOut, foreign.LeftOut...)
	im.graph.walk(func(i int) bool { return ctx.Err() == nil && im.takeNode(ctx, im.nodes[i]) })
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	if faults := im.collect(&in, report); len(faults) > 0 {
		return report, faults
	}
	resolved := im.resolveOutputs(expanded.Manifest.Layout, true)
	expanded.Resolved, report.Warnings = &resolved, im.allWarnings(nil)
	err = im.commitImport(ctx, in, fromDeploymentManager, report, func(tx *store.Tx) (*store.Deployment, error) {
		return im.prepare(ctx, tx, expanded)
	})
	if report.Repeated {
		report = &ImportReport{Deployment: t.Name, DryRun: dryRun, Repeated: true, Resources: []Imported{}, Needs: report.Needs}
	}
	return report, err
}

// offerProviders makes Deployment Manager's registered providers known to this session, and
// returns those that the gateway is to register.
func (im *importer) offerProviders(ctx context.Context) (rows []store.Provider, leftOut []Warning, err error) {
	project, used, declared := im.target.Project, map[string]bool{}, map[string]bool{}
	for _, n := range im.nodes {
		if n.builtin != nil && kindOf(n.builtin) == providerKind {
			declared[n.providerName()] = true
		} else if n.parsed.Project == project {
			used[n.parsed.Provider] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(im.foreign.Providers)) {
		if declared[name] || !used[name] && !im.foreign.AllProviders {
			continue
		}
		if _, err := im.store.Provider(ctx, project, name); err == nil {
			continue
		} else if !errors.Is(err, store.ErrNotFound) {
			return nil, nil, err
		}
		definition := im.foreign.Providers[name]
		_, err := im.providers.get(project+"/"+name, func() (customProvider, error) { return im.foreignProvider(ctx, definition) })
		if err != nil {
			leftOut = append(leftOut, Warning{Code: WarnLeftOut, Message: fmt.Sprintf("type provider %s: %v", name, err)})
		} else {
			rows = append(rows, store.Provider{Project: project, Name: name, Definition: definition})
		}
	}
	return rows, leftOut, nil
}

func (im *importer) foreignProvider(ctx context.Context, definition json.RawMessage) (customProvider, error) {
	if isRedacted(string(definition)) {
		return customProvider{}, errors.New("its password cannot be read from Deployment Manager; register the provider with the gateway, and import again")
	}
	return im.compileProvider(ctx, im.vault, im.target.Project, definition)
}

// takeNode works out a node's record. A mistake in what is declared only leaves the node out; a
// failed read fails the import, since the resource may well be there.
func (im *importer) takeNode(ctx context.Context, n *node) bool {
	c := &change{node: n, Change: Change{Resource: n.Name, Type: n.typeName}}
	n.change = c
	n.result = result{known: true, record: &record{Properties: n.Properties, Referenced: im.recovered[n.Name]}}
	if len(n.mistakes) > 0 {
		return true
	}
	made, wasMade := im.foreign.Made[n.Name]
	if !wasMade {
		n.warnings = []Warning{{Code: WarnImported, Resource: n.Name, Message: "it is declared but was never made, so the next update makes it"}}
		return true
	}
	r, err := im.take(ctx, c, made)
	if _, inConfig := errors.AsType[Faults](err); inConfig {
		n.mistakes = im.explainChange(err, c)
	} else if err != nil {
		n.faults = im.explainChange(err, c)
	} else {
		r.Created = cmp.Or(made.Created, r.Created)
		r.Updated, r.Referenced, n.done, n.warnings = r.Created, conceal(im.vault, im.recovered[n.Name]), true, c.warnings
		n.result = result{known: true, record: r, body: r.Response, provider: c.provider}
		if c.live != nil {
			n.result.body = c.live.Body
		}
	}
	return true
}

// collect gathers the nodes' records and what there is to say of them.
func (im *importer) collect(in *intake, report *ImportReport) Faults {
	definitions := map[string]json.RawMessage{}
	for _, n := range im.nodes {
		c := n.change
		report.Needs = append(report.Needs, c.needs()...)
		if len(n.mistakes) > 0 {
			report.LeftOut = append(report.LeftOut, im.leftOut(n))
			if r := im.ranAlready(n); r != nil {
				in.records = append(in.records, r)
			}
		}
		if !n.done {
			continue
		}
		r := n.result.record
		shown := r.imported()
		shown.Drift = c.allDrift()
		in.records, report.Resources = append(in.records, r), append(report.Resources, shown)
		if c.definition != nil {
			definitions[r.Definition] = c.definition
		}
		if r.Kind == providerKind {
			in.providers = append(in.providers, store.Provider{
				Project: im.target.Project, Name: n.providerName(), RecordID: r.ID, Definition: c.provider.definition,
			})
		}
	}
	in.definitions = slices.Collect(maps.Values(definitions))
	return im.nodeFaults()
}

func (im *importer) leftOut(n *node) Warning {
	var causes []string
	for _, f := range n.mistakes {
		f.Resource, f.Position = "", ""
		causes = append(causes, f.Error())
	}
	message := strings.Join(causes, "; ")
	if url := im.foreign.Made[n.Name].URL; url != "" {
		message += " (it is " + url + ")"
	}
	return Warning{Code: WarnLeftOut, Resource: n.Name, Message: message}
}

// ranAlready remembers of an action that was left out at least that it has run.
func (im *importer) ranAlready(n *node) *record {
	made, wasMade := im.foreign.Made[n.Name]
	if !wasMade || n.Action == "" && n.change.kind != actionKind {
		return nil
	}
	return &record{
		ID: n.recordID, Name: n.Name, Kind: actionKind, Type: n.typeName, Key: "action:" + n.Name, Exists: true,
		Applied: map[string]any{unknownCall: redacted}, Referenced: im.recovered[n.Name], Created: made.Created,
	}
}

// prepare makes room for the import, and stores its manifest.
func (im *importer) prepare(ctx context.Context, tx *store.Tx, expanded expansion) (*store.Deployment, error) {
	d, origin, err := lockForImport(ctx, tx, im.target)
	if err != nil {
		return nil, err
	}
	m, err := tx.Manifest(ctx, d.ID, im.foreign.Manifest)
	switch changedHere := d.Operation != "" && origin != fromDeploymentManager; {
	case err != nil && !errors.Is(err, store.ErrNotFound):
	case changedHere && err == nil:
		return nil, errNothingToCommit
	case changedHere:
		return nil, nameTaken(im.target)
	case err == nil:
		err = tx.SetExpansion(m.ID, encode(expanded))
	default:
		err = tx.InsertManifest(&store.Manifest{
			DeploymentID: d.ID, Name: im.foreign.Manifest, Created: im.foreign.Created,
			Source: encode(im.foreign.Source), Expansion: encode(expanded),
		})
	}
	if err != nil {
		return nil, err
	}
	earlier, err := tx.Records(ctx, d.ID)
	for _, row := range earlier {
		if err == nil {
			err = tx.DeleteRecord(row.ID)
		}
	}
	d.Manifest, d.Data = im.foreign.Manifest, encode(deploymentData{Description: im.foreign.Description, Labels: im.foreign.Labels})
	return d, err
}
