package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dm-gateway/gateway/internal/deployment/cloud"
	"github.com/dm-gateway/gateway/internal/deployment/config"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/secret"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/sensitive"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/template/reference"
	"github.com/dm-gateway/gateway/internal/value"
)

// source is what references read from one node.
type source struct {
	Result
	// changed is set if the resource is written to, created if it is made, and isNew if it had no record.
	changed, created, isNew bool
	// body and properties have typed leaves. Typing them copies them, so that waits for the first reference.
	body, properties func() map[string]any
	rule             func() sensitive.Rule
}

func newSource(ctx context.Context, secrets *secret.Vault, step *Step, result Result) *source {
	s := &source{Result: result, changed: step.writes(), isNew: step.Record == nil}
	s.created = step.Action == model.Create || step.Action == model.Replace
	want := step.Want
	if want == nil || want.Type == nil || len(step.Faults) > 0 {
		s.Unknown = true
		return s
	}
	s.body = sync.OnceValue(func() map[string]any { return secrets.Recognize(ctx, result.Body, want.Sent()) })
	s.rule = func() sensitive.Rule { return want.Type.Properties().Sensitive() }
	s.properties = sync.OnceValue(func() map[string]any { return s.rule().Mark(want.Properties) })
	return s
}

// hideEchoes makes Sensitive what a step's resource was sent as sensitive. Its record may not know of an earlier
// owner's values. Those count where a config could have set them, unless this one has them in the open.
func hideEchoes(reader *cloud.Reader, step *Step, body map[string]any) map[string]any {
	want := step.Want
	inherited := map[any]bool{}
	value.Each(want.Type.Bodies().Declarable(body), func(leaf any) {
		if !value.IsTyped(leaf) && reader.WasSent(leaf) && !strings.Contains(want.FullName(), value.Spell(leaf)) {
			inherited[leaf] = true
		}
	})
	value.Each(want.Properties, func(leaf any) { delete(inherited, leaf) })
	var own []string
	if step.Record != nil {
		own = step.Record.Echoes
	}
	return value.HideWhere(body, func(leaf any) bool {
		return inherited[leaf] || len(own) > 0 && slices.Contains(own, reader.Secrets.Digest(leaf).Text)
	})
}

// lookUp reads a path of a resource. APIs leave out zero values and fields that they only take
// or give once, so the create's answer and the declared properties stand behind the live body.
func (s *source) lookUp(path document.Path) (any, bool) {
	if s.Unknown {
		return nil, false
	}
	if found, ok := value.At(s.body(), path); ok {
		return found, true
	}
	if found, ok := s.Record.Referenced[path.String()]; ok {
		return s.rule().MarkAt(found, path), true // it may have been stored before the field was known to be sensitive
	}
	return value.At(s.properties(), path)
}

func (s *source) lacks(ref reference.Reference) string {
	message := fmt.Sprintf("%s: %s has no value at %s", ref.Text, ref.Resource, ref.Path)
	if len(ref.Path) > 0 && s.Body[ref.Path[0].Key] == nil {
		message += document.Suggest(ref.Path[0].Key, slices.Sorted(maps.Keys(s.Body)))
	}
	return message
}

// maxGrowth bounds what references and secrets add to one deployment. A few lines that each repeat the one
// before would otherwise fill any memory.
const maxGrowth = 32 << 20

var errGrowth = fmt.Errorf("references and secrets add more than the limit of %d MiB to the config", maxGrowth>>20)

// resolver puts values in the place of references and secrets.
type resolver struct {
	config  *config.Config
	secrets *secret.Vault
	links   Links
	// sources has an entry for each node that has been visited, which only that visit writes.
	sources []*source
	// remembered is Input.Remembered.
	remembered map[string]map[string]any
	// secretsMayCome is set in a plan that is offline, or assumes other deployments to be applied before it.
	secretsMayCome bool
	// untrusted is set in a planner's plan.
	untrusted bool
	// grown is the sum of growth, which has a share for each node and a last one for the outputs.
	grown  atomic.Int64
	growth []int64
}

func newResolver(in Input, reader *cloud.Reader) *resolver {
	count := len(in.Config.Nodes)
	return &resolver{
		config: in.Config, secrets: reader.Secrets, links: in.Links, remembered: in.Remembered, secretsMayCome: in.Offline || len(reader.Target.Assume.Changed) > 0,
		sources: make([]*source, count), growth: make([]int64, count+1), untrusted: reader.Target.Actor.Untrusted,
	}
}

// follows sums up what happens to a node's dependencies.
func (r *resolver) follows(n *config.Node) (f Follows) {
	for _, dep := range n.Dependencies {
		s := r.sources[dep.Index]
		f.Change = f.Change || s.changed
		if s.created && !s.isNew && s.Record != nil {
			f.Recreated = append(f.Recreated, s.Record.Identity)
		}
		if s.Record != nil && !s.Record.Recreated.IsZero() {
			f.Records = append(f.Records, s.Record)
		}
	}
	return f
}

// resolve fills in a want's properties and access control.
func (r *resolver) resolve(ctx context.Context, want *Want) (err error) {
	share := want.Node.Index
	r.grown.Add(-r.growth[share]) // it may have been resolved before
	r.growth[share] = 0
	if want.Properties, err = r.resolvePart(ctx, want, "properties", want.Node.Properties); err != nil {
		return err
	}
	if want.AccessControl, err = r.resolvePart(ctx, want, "accessControl", want.Node.AccessControl); err != nil {
		return err
	}
	if err := r.grow(share, r.secrets.Size(want.Properties)); err != nil {
		return want.Node.Invalidf("properties", "%v", err)
	}
	want.Unknown = value.Has[value.Unknown](want.Properties) || value.Has[value.Unknown](want.AccessControl)
	return nil
}

func (r *resolver) resolvePart(ctx context.Context, want *Want, part string, written map[string]any) (map[string]any, error) {
	if !value.Any(written, document.Refers) {
		return written, nil
	}
	var faults model.Faults
	var unread error
	lookUp := func(ref reference.Reference) (any, bool, error) {
		found, err := r.referenced(ctx, want, ref)
		if missing, ok := errors.AsType[missingValue](err); ok {
			faults = append(faults, want.Node.Fault(model.CodeReferenceNotFound, config.PathIn(part, ref.At), "%s", string(missing)))
			return nil, false, nil
		}
		return found, true, err
	}
	resolved, err := reference.Substitute(written, lookUp, func(name value.SecretName) (any, error) {
		pinned, err := r.secrets.Pin(ctx, name)
		if err != nil && !want.Final && (want.Follows.Change || r.secretsMayCome) {
			return value.NewUnknown(value.NewSecret(string(name)).String()), nil // a dependency may be about to make it
		}
		unread = err
		return pinned, err
	})
	switch {
	case unread != nil:
		return nil, unread
	case err != nil:
		if _, malformed := reference.Find(written); malformed != nil {
			err = malformed // as the config has reported it, so that it is told once
		}
		return nil, append(faults, want.Node.Invalidf(part, "%v", err)...)
	case len(faults) > 0:
		return nil, faults
	}
	return resolved.(map[string]any), nil
}

type missingValue string

func (m missingValue) Error() string { return string(m) }

func (r *resolver) referenced(ctx context.Context, want *Want, ref reference.Reference) (any, error) {
	if ref.Output != nil && r.remembered != nil {
		return ref.Text, nil // to Deployment Manager it was text
	} else if ref.Output != nil {
		found := r.links.Value(*ref.Output)
		if value.Has[value.Unknown](found) { // its deployment is still to change, and may make it anew
			want.Follows.Change = true
		}
		return found, r.admit(want.Node.Index, found)
	}
	node := r.config.Node(ref.Resource)
	if !want.Node.Follows(node) { // a wrong name or a cycle, which is reported already
		return value.NewUnknown(ref.Text), nil
	}
	found, ok, err := r.lookUp(want.Node.Index, node, ref.Path)
	s := r.sources[node.Index]
	switch {
	case err != nil:
		return nil, err
	case ok:
		return r.call(ctx, want.Node.Index, ref, found)
	case r.remembered != nil:
		want.Warnf(model.CodeReferenceNotFound, "nothing tells the value of %s any more; put the value in its place in the config", ref.Text)
		return value.Withheld{Text: value.Redacted}, nil
	case !want.Final && (s.Unknown || s.changed):
		want.Follows.New = want.Follows.New || s.created && s.isNew
		return value.NewUnknown(ref.Text), nil
	}
	return nil, missingValue(s.lacks(ref))
}

// lookUp counts what it finds. Past the limit it no longer looks, since that makes a copy.
func (r *resolver) lookUp(share int, node *config.Node, path document.Path) (any, bool, error) {
	if err := r.grow(share, 0); err != nil {
		return nil, false, err
	}
	found, ok := r.sources[node.Index].lookUp(path)
	if !ok && r.remembered != nil {
		found, ok = r.recall(node, path)
	}
	if !ok {
		return nil, false, nil
	}
	return found, true, r.admit(share, found)
}

// admit holds a referenced value to the limits.
func (r *resolver) admit(share int, found any) error {
	size, depth := document.Measure(value.Plain(found))
	if depth > document.MaxDepth {
		return fmt.Errorf("a referenced value is nested deeper than the limit of %d levels", document.MaxDepth)
	}
	return r.grow(share, size)
}

// recall reads from a resource that an import leaves out.
func (r *resolver) recall(node *config.Node, path document.Path) (any, bool) {
	if found, ok := r.remembered[node.Name][path.String()]; ok {
		return found, true
	}
	return value.At(node.Properties, path)
}

func (r *resolver) grow(share, size int) error {
	r.growth[share] += int64(size)
	if r.grown.Add(int64(size)) > maxGrowth {
		return errGrowth
	}
	return nil
}

// outputs fills in the final value of each output that can be resolved. The config's own
// outputs are what users see, so one of those that cannot is worth a warning.
func (r *resolver) outputs() (layout template.Layout, warnings []model.Warning) {
	layout = r.config.Manifest.Layout.MapOutputs(func(output template.Output, top bool) any {
		warn := func(problem any) {
			if top {
				warnings = append(warnings, model.Warnf(model.CodeReferenceNotFound, "", "output %s: %v", output.Name, problem))
			}
		}
		resolved, err := reference.Substitute(output.FinalValue, func(ref reference.Reference) (any, bool, error) {
			if ref.Output != nil {
				found := r.links.Value(*ref.Output)
				return found, !value.Has[value.Unknown](found), r.admit(len(r.sources), found)
			}
			node := r.config.Node(ref.Resource)
			if node == nil {
				return nil, false, nil
			}
			found, ok, err := r.lookUp(len(r.sources), node, ref.Path)
			if !ok && err == nil {
				warn(r.sources[node.Index].lacks(ref))
			}
			if !ok || err != nil {
				return nil, false, err
			}
			return r.callForOutput(ref, found)
		}, nil)
		if err != nil {
			warn(err)
			return output.FinalValue
		}
		return resolved
	})
	return layout, warnings
}
