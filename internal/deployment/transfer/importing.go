package transfer

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/value"
)

// importing makes the planner import each resource where it would plan it.
type importing struct {
	engine.Kinds
	*importer
}

func (i importing) Of(t *provider.Type) engine.Kind { return importingKind{i.Kinds.Of(t), i.importer} }

type importer struct {
	engine     *engine.Engine
	made       map[string]Made
	remembered map[string]map[string]any
}

type importingKind struct {
	engine.Kind
	*importer
}

func (k importingKind) Plan(ctx context.Context, want *engine.Want, _ *state.Record) (engine.Step, error) {
	n := want.Node
	made, wasMade := k.made[n.Name]
	if !wasMade || len(n.Mistakes) > 0 {
		return engine.Step{Result: engine.Result{Unknown: true}}, nil
	}
	traits := k.Traits()
	if paths := value.Paths(want.Properties, value.Is[value.Withheld]); len(paths) > 0 && traits.Addressed {
		want.Warnf(model.WarnWithheld, "the value of %s is hidden; the live one stays, and the first that a config gives is taken to be the same",
			strings.Join(state.PathTexts(paths), ", "))
	}
	if traits.Addressed && traits.Exclusive && len(want.Members) == 0 {
		want.Resource.Identity = k.findIdentity(ctx, want, made)
		k.engine.SetKey(ctx, want)
	}
	step, err := k.Import(ctx, want, k.remembered[n.Name])
	if err == nil {
		step.Result.Record.Referenced = k.remembered[n.Name]
	}
	return step, err
}

// findIdentity prefers the resource that Deployment Manager links to over the one that the properties name.
func (im *importer) findIdentity(ctx context.Context, want *engine.Want, made Made) address.Identity {
	t, declared := want.Type, want.Identity
	linked := declared
	if link, err := url.Parse(made.URL); err == nil && link.Host != "" {
		item := map[string]any{"selfLink": "https://" + link.Host + link.Path}
		linked.Location = cmp.Or(t.Recognizer().IdentityOfItem(address.Identity{}, item).Location, linked.Location)
		linked = t.Recognizer().IdentityOfItem(linked, item)
	}
	if !linked.Known() {
		linked = t.Recognizer().IdentityOfItem(linked, value.Plain(im.remembered[want.Node.Name]))
	}
	if !linked.Known() || linked.Key() == declared.Key() {
		return declared
	}
	if !declared.Known() {
		return linked
	}
	// One resource may have two names, as an account has an address and a number.
	other := want.Resource
	other.Identity = linked
	if live, _ := im.engine.Cloud.Read(ctx, other, nil); live != nil && t.Recognizer().IdentityOfItem(declared, live.Body).Key() == declared.Key() {
		return declared
	}
	want.Warnf(model.WarnImported, "it is %s, but its properties name %s; correct them, or the next update is a replacement", linked, declared)
	return linked
}
