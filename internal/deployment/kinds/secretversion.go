package kinds

import (
	"context"
	"encoding/base64"
	"maps"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/await"
	"github.com/dm-gateway/gateway/internal/crud/verbs"
	"github.com/dm-gateway/gateway/internal/deployment/cloud"
	"github.com/dm-gateway/gateway/internal/deployment/compare"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/secret"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/value"
)

// A secretVersion is one value of a secret, given or generated. A version never changes, so a new value has a new
// record, and the old one is retired with the removals, once its users have moved off it. Properties with no value
// only name a version that exists, which is an ordinary resource.
type secretVersion struct {
	resource
	api *definition.SecretVersion
}

const (
	generateKey = "generate"
	// newestBefore is in the Observed of a record whose add is in doubt: the last number that was taken before it.
	newestBefore = "newestBefore"
)

// A recipe is what the properties say of a version's value.
type recipe struct{ data, generate any }

func (k secretVersion) recipeOf(properties map[string]any) recipe {
	data, _ := value.At(properties, k.api.DataPath())
	return recipe{data: data, generate: properties[generateKey]}
}

func (r recipe) isEmpty() bool { return r.data == nil && r.generate == nil }

// length is that of a generated value, or zero if the recipe has none that is a whole number.
func (r recipe) length() int {
	settings, generates := value.Plain(r.generate).(map[string]any)
	if generates && settings["length"] == nil {
		return secret.DefaultLength
	}
	length, _ := strconv.Atoi(value.Spell(settings["length"]))
	return length
}

// isMetBy reports whether a version that was made by another recipe will do.
func (r recipe) isMetBy(made recipe) bool {
	switch {
	case made.isEmpty():
		return r.generate != nil // an adopted value is as good as any that could be drawn
	case r.generate != nil:
		return r.length() == made.length()
	}
	return value.Is[value.Withheld](r.data) || value.Equal(value.Plain(r.data), value.Plain(made.data))
}

// Match offers only the newest record of a name. To go back to an older one would leave a retired version as the
// secret's latest.
func (k secretVersion) Match(want *engine.Want, records *state.Index) search {
	wanted := k.recipeOf(want.Properties)
	if wanted.isEmpty() {
		return k.resource.Match(want, records)
	}
	fits := func(r *state.Record) bool {
		if want.Replace && r.Made() {
			return false
		}
		return isNewest(r, records) && !r.Unowned && r.Family == want.Family && wanted.isMetBy(k.recipeOf(r.Properties))
	}
	if len(records.Named(want.Node.Name)) > 0 {
		return byName(want, records, fits)
	}
	return among(func() []*state.Record { return records.LeftIn(want.Family) }, fits)
}

func isNewest(r *state.Record, records *state.Index) bool {
	return !slices.ContainsFunc(records.Named(r.Name), func(other *state.Record) bool { return other.Created.After(r.Created) })
}

func (k secretVersion) Plan(ctx context.Context, want *engine.Want, have *state.Record) (engine.Step, error) {
	if k.recipeOf(want.Properties).isEmpty() {
		return k.resource.Plan(ctx, want, have)
	}
	if err := k.validate(want); err != nil {
		return engine.Step{}, err
	}
	if have == nil {
		return k.planAdd(want, nil)
	}
	if want.Follows.Change {
		k.cloud.Forget(want.Resource) // its secret may have been made again
	}
	live, err := k.find(ctx, want.Resource, have)
	switch {
	case err != nil:
		return engine.Step{}, engine.WithWayOut(err, have)
	case live == nil:
		return k.planAdd(want, have)
	}
	step := want.Keep(have)
	r := k.confirmed(ctx, want.Draft(have), live)
	step.FullName = r.FullName()
	step.Result = k.result(r, live)
	if !have.Made() {
		step.Action = model.Create
		step.Note = "an earlier attempt added it"
	}
	if k.isIn(k.api.Disabled, live) {
		k.planEnable(want, &step, live)
	}
	return step, nil
}

func (k secretVersion) validate(want *engine.Want) error {
	wanted := k.recipeOf(want.Properties)
	switch {
	case want.Recalled:
		return nil
	case wanted.data != nil && wanted.generate != nil:
		return want.Node.Invalidf("properties."+generateKey, "give %s or %s, not both", k.api.Data, generateKey)
	case want.Identity.Known() || want.Properties["name"] != nil:
		return want.Node.Invalidf("properties", "the server numbers a new version, so give only its secret, as parent")
	case value.Has[value.Unknown]([]any{wanted.data, wanted.generate}), value.Is[value.Withheld](wanted.data):
		return nil
	case wanted.generate != nil && (wanted.length() < secret.MinLength || wanted.length() > secret.MaxLength):
		return want.Node.Invalidf("properties.generate.length", "must be a whole number from %d to %d", secret.MinLength, secret.MaxLength)
	case wanted.generate != nil:
		return nil
	}
	if given, err := k.given(want); err != nil || given == "" || len(given) > secret.MaxLength {
		return want.Node.Invalidf("properties."+k.api.Data, "must be the base64 of 1 to %d bytes", secret.MaxLength)
	}
	return nil
}

func (k secretVersion) given(want *engine.Want) (string, error) {
	encoded, _ := value.At(want.Resource.Properties, k.api.DataPath())
	decoded, err := base64.StdEncoding.DecodeString(value.Spell(encoded))
	return string(decoded), err
}

func (k secretVersion) isIn(s definition.VersionState, live *crud.Object) bool {
	return live.Body[k.api.StateField] == s.Name
}

// find returns a record's version, or nil if it has none or the value is gone.
func (k secretVersion) find(ctx context.Context, resource crud.Resource, r *state.Record) (*crud.Object, error) {
	if !r.Identity.Known() {
		return k.findUnanswered(ctx, resource, r)
	}
	live, err := k.cloud.Read(ctx, resource, r)
	if err != nil || live == nil || r.Supplanted(live.Body, "", 0) || k.isIn(k.api.Destroyed, live) {
		return nil, err
	}
	return live, nil
}

// findUnanswered looks for the value of an add whose answer was lost. It asks by number, since a list may lag.
func (k secretVersion) findUnanswered(ctx context.Context, resource crud.Resource, r *state.Record) (*crud.Object, error) {
	before, err := strconv.Atoi(value.Spell(r.Observed[newestBefore]))
	if err != nil {
		return nil, nil // no add was sent from here
	}
	for number := before + 1; ; number++ {
		live, err := k.readVersion(ctx, resource, r.Identity, strconv.Itoa(number))
		if err != nil || live == nil {
			return nil, err
		}
		if !k.isIn(k.api.Enabled, live) {
			continue
		}
		held, err := k.cloud.Secrets.Value(ctx, value.SecretName(value.Spell(live.Body["name"])))
		if err != nil || slices.Contains(r.Echoes, k.cloud.Secrets.Digest(held).Text) {
			return live, err
		}
	}
}

func (k secretVersion) readVersion(ctx context.Context, resource crud.Resource, family address.Identity, id string) (*crud.Object, error) {
	family.ID = id
	resource.Identity = resource.Type.Recognizer().IdentityOfItem(family, nil)
	return k.cloud.ReadFresh(ctx, resource, nil)
}

func (k secretVersion) confirmed(ctx context.Context, r state.Record, live *crud.Object) state.Record {
	r.Identity = live.Identity
	r.Key, r.Family = k.Key(ctx, r)
	r.Applied = map[string]any{}
	r.Observed = map[string]any{}
	r.Echoes = nil
	return r.Seen(live.Body)
}

// result offers the value as a Secret, which is read only for a resource that uses it.
func (secretVersion) result(r state.Record, live *crud.Object) engine.Result {
	body := maps.Clone(live.Body)
	body[definition.VersionValue] = value.NewSecret(value.Spell(body["name"]))
	body[definition.VersionNumber] = r.Identity.ID
	return engine.Result{Record: &r, Body: body}
}

func (k secretVersion) planAdd(want *engine.Want, have *state.Record) (engine.Step, error) {
	step := want.Keep(have)
	if wasDeletedOutside(want, have) {
		step.Outside = deletedOutside
		step.Note = deletedOutside
		if k.recipeOf(want.Properties).generate != nil {
			step.Loss = "was destroyed outside the gateway, and another value would be drawn"
		}
	}
	switch {
	case want.Recalled:
		return step, nil
	case want.Policy.Create == model.AcquireOnly && len(want.Records.Named(want.Node.Name)) == 0:
		return step, want.Node.Invalidf("", "the create policy is ACQUIRE, but this would add a version; adopt the one that exists with gateway import --type")
	}
	r := want.Draft(have)
	r.Identity = want.Identity
	r.Key = ""
	step.Action = model.Create
	step.Fields = compare.Properties(k.cloud, want, nil)
	step.Refusals = want.RefuseWithheld()
	step.Result = engine.Result{Record: &r, Unknown: true}
	step.Apply = func(ctx context.Context, w *engine.Writer) (engine.Result, error) { return k.add(ctx, w, want, r) }
	return step, nil
}

// add stores a digest of the value before it sends it. After a crash that tells whether the value arrived; if it
// did not, nothing has used it, and another is drawn.
func (k secretVersion) add(ctx context.Context, w *engine.Writer, want *engine.Want, r state.Record) (engine.Result, error) {
	text, _ := k.given(want) // the plan has checked it
	if wanted := k.recipeOf(want.Properties); wanted.generate != nil {
		text = secret.Generate(wanted.length())
	}
	call, err := k.addCall(want, text)
	if err != nil {
		return engine.Result{}, err
	}
	newest, err := k.readVersion(ctx, want.Resource, want.Identity, k.api.Newest)
	if err != nil {
		return engine.Result{}, err
	}
	r.Observed = map[string]any{newestBefore: "0"}
	if newest != nil {
		r.Observed[newestBefore] = path.Base(value.Spell(newest.Body["name"]))
	}
	r.Echoes = []string{k.cloud.Secrets.Digest(text).Text}
	r.Created = time.Now().UTC()
	r.Updated = r.Created

	// Sealed values are taken out of any error that quotes the request.
	k.cloud.Secrets.Seal(text)
	k.cloud.Secrets.Seal(base64.StdEncoding.EncodeToString([]byte(text)))
	var added crud.Object
	written, err := w.Do(ctx, engine.Write{Action: model.Create, Record: r, Resource: want.Resource, Send: calling(call, &added)})
	if err != nil {
		return engine.Result{}, err
	}
	k.cloud.Secrets.Learn(value.Spell(added.Body["name"]), text)
	added.Identity = want.Type.Recognizer().IdentityOfItem(want.Identity, added.Body)
	return k.result(k.confirmed(ctx, *written.Record, &added), &added), nil
}

func (k secretVersion) addCall(want *engine.Want, text string) (crud.Resource, error) {
	action, secretID, err := want.Type.AddAction(want.Identity)
	properties := tree.With(nil, k.api.DataPath(), base64.StdEncoding.EncodeToString([]byte(text)))
	call := k.cloud.Address(action, want.Node.Name, properties)
	call.Identity = secretID
	return call, err
}

// calling makes an action's call as the write of another resource, whose record must not take the action's identity.
func calling(call crud.Resource, answer *crud.Object) engine.Send {
	return func(ctx context.Context, client *verbs.Client, options crud.WriteOptions) (*await.Pending, error) {
		pending, err := client.Writer.Call(ctx, call, options)
		if err != nil {
			return nil, err
		}
		answered, err := client.Writer.Await(ctx, call, pending)
		if err == nil {
			*answer = *answered
		}
		return nil, err
	}
}

// moveTo puts a version into a state.
func (k secretVersion) moveTo(ctx context.Context, w *engine.Writer, to definition.VersionState, write engine.Write) (answer crud.Object, err error) {
	action, err := write.Resource.Type.ActionFor(to.Method)
	if err != nil {
		return answer, err
	}
	call := k.cloud.Address(action, write.Record.Name, nil)
	call.Identity = write.Record.Identity
	write.Send = calling(call, &answer)
	_, err = w.Do(ctx, write)
	return answer, err
}

// planEnable keeps a version disabled unless drift is to be fixed: someone may have done that because it leaked.
func (k secretVersion) planEnable(want *engine.Want, step *engine.Step, live *crud.Object) {
	fields := []model.Field{{Path: k.api.StateField, From: k.api.Disabled.Name, To: k.api.Enabled.Name, Reason: model.ByDrift}}
	if !want.Policy.FixDrift || want.Recalled {
		step.Drift = fields
		step.Warnf(model.WarnDrift, "drift: %s was disabled outside the gateway and stays so; --fix-drift enables it", live.Identity)
		return
	}
	r := *step.Result.Record
	step.Action = model.Update
	step.Fields = fields
	step.Result = engine.Result{Record: &r, Unknown: true} // its value cannot be read yet
	step.Apply = func(ctx context.Context, w *engine.Writer) (engine.Result, error) {
		enabled, err := k.moveTo(ctx, w, k.api.Enabled, engine.Write{Action: model.Update, Record: r, Resource: want.Resource})
		if err != nil {
			return engine.Result{}, err
		}
		return k.result(r, &enabled), nil
	}
}

// PlanRemoval destroys a version that leaves the config. One that has a successor is only disabled, which can be
// undone if something outside the deployment still needs it.
func (k secretVersion) PlanRemoval(ctx context.Context, removal engine.Removal) (engine.Step, error) {
	r := *removal.Record
	if k.recipeOf(r.Properties).isEmpty() {
		return k.resource.PlanRemoval(ctx, removal)
	}
	step := removal.Step(model.Delete)
	resource, err := k.cloud.Recorded(ctx, &r)
	if err != nil {
		return step, err
	}
	step.Subject = &resource
	live, err := k.find(ctx, resource, &r)
	if err != nil {
		return step, err
	}
	if live == nil {
		step.Gone = true
		step.Note = "it is gone already"
		return step, nil
	}
	r = k.confirmed(ctx, r, live)
	step.FullName = r.FullName()
	end := k.api.Destroyed
	if successor := removal.Successor; successor == nil {
		step.Loss = "would be destroyed with its value"
	} else {
		end = k.api.Disabled
		step.Note = "the old version is disabled, not destroyed"
		if len(successor.Follows.Recreated) > 0 {
			step.Note += ", unless its secret is deleted"
		}
		step.Fields = compare.Properties(k.cloud, successor, &r)
		step.Forcing = k.redrawing(successor, &r, step.Fields)
	}
	if k.isIn(end, live) {
		return step, nil
	}
	step.Apply = func(ctx context.Context, w *engine.Writer) (engine.Result, error) {
		_, err := k.moveTo(ctx, w, end, engine.Write{Action: model.Delete, Record: r, Resource: resource})
		if cloud.IsGone(err) {
			err = nil
		}
		return engine.Result{}, err
	}
	return step, nil
}

// redrawing finds an edit that has a new value drawn, which its author may not have meant.
func (k secretVersion) redrawing(successor *engine.Want, r *state.Record, changed []model.Field) []engine.Forcing {
	wanted := k.recipeOf(successor.Properties)
	isUnchanged := successor.Family == r.Family && wanted.isMetBy(k.recipeOf(r.Properties))
	isDrawnAlready := successor.Final || !isNewest(r, successor.Records)
	if wanted.generate == nil || successor.Unknown || successor.Replace || isUnchanged || isDrawnAlready {
		return nil
	}
	at := generateKey
	if len(changed) > 0 {
		at = changed[0].Path
	}
	return []engine.Forcing{{Path: at, Why: "changing " + at + " would have another value drawn"}}
}
