package transfer

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/verbs"
	"github.com/dm-gateway/gateway/internal/deployment/compare"
	"github.com/dm-gateway/gateway/internal/deployment/config"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/sensitive"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/value"
)

// Adopt makes a deployment, which need not exist yet, own a resource. It writes nothing to the
// resource, and reports the YAML that declares it as it is.
func (s *Service) Adopt(ctx context.Context, t model.Target, a model.Adoption, dryRun bool) (*model.ImportReport, error) {
	if a.Type == "" || a.ID == "" {
		return nil, model.Invalidf("give the type and the id of the resource to adopt")
	}
	before, err := s.Store.Deployment(ctx, t.Project, t.Name)
	if errors.Is(err, store.ErrNotFound) {
		before = &store.Deployment{}
	} else if err != nil {
		return nil, err
	}
	if t, err = state.Acting(t, before); err != nil {
		return nil, err
	}
	e, err := s.newEngine(ctx, t)
	if err != nil {
		return nil, err
	}
	if err := (state.Workload{DeploymentID: before.ID}).Reserve(ctx, s.Store); err != nil {
		return nil, err
	}
	records, err := state.Load(ctx, s.Store, before.ID)
	if err != nil {
		return nil, err
	}
	found, err := find(ctx, e, s.Pool.For(t.Actor), a, records)
	if err != nil {
		return nil, err
	}
	report := &model.ImportReport{Deployment: t.Name, DryRun: dryRun, Needs: needs(found.want)}
	r, err := found.record(ctx, report)
	if err != nil {
		return nil, err
	}
	report.Resources = []model.Imported{r.Imported()}
	b := batch{target: t, records: []*state.Record{r}}
	if found.want.Definition != nil {
		b.definitions = append(b.definitions, found.want.Definition)
	}
	b.prepare = func(tx *store.Tx) (*store.Deployment, error) {
		d, _, err := lockForImport(ctx, tx, t)
		switch {
		case err != nil:
		case d.Operation != before.Operation || before.ID != 0 && d.Fingerprint != before.Fingerprint:
			err = model.Refuse(model.StaleFingerprint, "deployment %s was changed meanwhile; try again", t.Name)
		case r == found.have:
			err = errNothingToCommit
		}
		return d, err
	}
	return report, s.commit(ctx, b, report)
}

// adoptee is a live resource, and the record that stands for it already, if any.
type adoptee struct {
	engine *engine.Engine
	want   *engine.Want
	live   *crud.Object
	have   *state.Record
}

func find(ctx context.Context, e *engine.Engine, client *verbs.Client, a model.Adoption, records []*state.Record) (*adoptee, error) {
	want, err := wantOfType(ctx, e, a)
	if err != nil {
		return nil, err
	}
	t := want.Type
	asked := crud.Resource{Type: t, Project: e.Cloud.Target.Project, Name: a.ID, Location: a.Location, Parent: a.Parent}
	if strings.Contains(a.ID, "/") {
		asked.Identity = t.Recognizer().IdentityOfItem(address.Identity{Location: a.Location}, map[string]any{"selfLink": a.ID})
	}
	live, err := client.Reader.Get(ctx, asked)
	if err != nil {
		return nil, err
	}
	id := t.Recognizer().IdentityFrom(live.Identity, live.Body)
	if own := t.Recognizer().IdentityOfItem(id, live.Body); own.ID != id.ID && address.IsNumber(id.ID) {
		id = own // a number is as a rule only a second name
	}
	want.Resource.Identity = id
	e.SetKey(ctx, want)

	found := &adoptee{engine: e, want: want, live: live}
	label, _, _ := strings.Cut(path.Base(id.ID), "@")
	name := cmp.Or(a.Name, strings.ReplaceAll(label, ".", "-")) // a reference cannot name what has a dot
	index := state.NewIndex(records, func(string) bool { return true })
	if same := index.WithKey(want.Key); len(same) > 0 {
		found.have = same[0]
		name = same[0].Name
	} else if named := index.Named(name); len(named) > 0 {
		found.have = named[0]
		if r := found.have; r.Identity.Known() || r.State() != state.Creating || r.Family != want.Family {
			return nil, model.Refuse(model.AlreadyExists, "deployment %s has another resource named %s; choose another name for %s", e.Cloud.Target.Name, name, id)
		}
	}
	want.Node.Name = name
	return found, nil
}

func wantOfType(ctx context.Context, e *engine.Engine, a model.Adoption) (*engine.Want, error) {
	n := config.NewNode(template.Resource{Name: a.Name, Type: a.Type}, e.TypeFinder(ctx))
	if len(n.Mistakes) > 0 {
		return nil, n.Mistakes
	}
	want := &engine.Want{Node: n, Type: n.Builtin}
	if want.Type == nil {
		custom, err := e.Cloud.Types.Registered(ctx, n.Parsed)
		if err == nil {
			want.Type, err = custom.Provider.Type(ctx, n.Parsed.Collection)
		}
		if err != nil {
			return nil, n.Invalidf("type", "%v", err)
		}
		want.Definition = custom.Definition
	}
	if want.Type.Kind() != binding.Resource || !want.Type.Can(binding.Get) {
		return nil, model.Invalidf("%s is not a collection of resources that can be read, so there is nothing to adopt; declare it in the config", a.Type)
	}
	want.Kind = e.Kinds.Of(want.Type)
	return want, nil
}

// record returns the one that the deployment has if there is nothing to add to it.
func (a *adoptee) record(ctx context.Context, report *model.ImportReport) (*state.Record, error) {
	if a.have != nil && !a.have.Undeclared {
		if a.have.Identity.Known() && !a.have.Unowned {
			return a.have, nil
		}
		// The config declares it already: it was only acquired, or its create was never answered.
		r := *a.have
		if !r.Identity.Known() {
			r.Identity = a.want.Resource.Identity
			r.Key = a.want.Key
			r.Observed = compare.ObserveCreate(a.engine.Cloud, a.want.Type, r.Applied, a.live.Body)
		}
		r.Unowned = false
		r = r.Seen(a.live.Body)
		return &r, nil
	}
	want, err := a.declareAsItIs(ctx)
	if err != nil {
		return nil, err
	}
	step, err := want.Kind.Import(ctx, want, nil)
	if err != nil {
		return nil, err
	}
	r := step.Result.Record
	r.Undeclared = true
	if a.have != nil {
		r.ID = a.have.ID
	}
	text, err := document.MarshalYAML([]template.Resource{want.Node.Resource})
	report.Declaration = string(text)
	report.Warnings = step.Warnings
	return r, err
}

// declareAsItIs wants the live resource's settable fields, with the fewest properties that make them name this resource.
func (a *adoptee) declareAsItIs(ctx context.Context) (*engine.Want, error) {
	id := a.want.Resource.Identity
	body := a.settableFields(ctx)
	parent := path.Dir(path.Dir(id.String()))
	places := []map[string]any{{}, {"location": id.Location}, {"zone": id.Location}, {"region": id.Location}, {"parent": parent}}
	for _, name := range []string{"", id.ID, id.String()} {
		for _, place := range places {
			want := *a.want
			want.Properties = maps.Clone(body)
			maps.Copy(want.Properties, place)
			if name != "" {
				want.Properties["name"] = name
			}
			want.Node.Properties = value.Plain(want.Properties)
			if a.engine.Declare(ctx, &want) == nil && (want.Key == a.want.Key || !want.Identity.Known() && want.Family == a.want.Family) {
				want.Resource.Identity = id
				want.Key = a.want.Key
				return &want, nil
			}
		}
	}
	return nil, model.Invalidf("the properties that name %s cannot be worked out; declare it in the config and apply that with --create-policy=ACQUIRE", id)
}

func (a *adoptee) settableFields(ctx context.Context) map[string]any {
	t := a.want.Type
	body := value.Map(sensitive.Rule(t.Properties().Sensitive()).Mark(t.Bodies().Declarable(a.live.Body)), func(leaf any) any {
		// Text that an API returns must not get to name a secret or another resource in the config.
		if value.IsTyped(leaf) || a.engine.Cloud.WasSent(leaf) || document.Refers(leaf) {
			return value.Withheld{Text: value.Redacted}
		}
		return leaf
	})
	problems, _ := t.Checker().Validate(ctx, value.Placeholders(body))
	schema := t.Field()
	maps.DeleteFunc(body, func(name string, field any) bool {
		return schema != nil && schema.Child(name) == nil && !schema.Open() ||
			name == "name" && strings.Contains(value.Spell(field), a.want.Resource.Identity.ID) ||
			slices.ContainsFunc(problems, func(p document.Problem) bool {
				at, _ := document.ParsePath(p.Path)
				return len(at) > 0 && at[0].Key == name
			})
	})
	return body
}
