package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dm-gateway/gateway/internal/deployment/config"
	"github.com/dm-gateway/gateway/internal/deployment/draws"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/sensitive"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/template/reference"
	"github.com/dm-gateway/gateway/internal/value"
)

// history is what can be learnt of a deployment from Deployment Manager's texts, where "(redacted)" stands for
// each value that it withholds.
type history struct {
	// manifest is what Deployment Manager expanded, since that is what the resources were made from.
	manifest *template.Manifest
	// remembered has, by resource and path, the values that it gave to references.
	remembered map[string]map[string]any
	warnings   []model.Warning
}

func isRedacted(leaf any) bool {
	text, _ := leaf.(string)
	return strings.Contains(text, value.Redacted)
}

func hasReference(leaf any) bool {
	references, _ := reference.Find(leaf)
	return len(references) > 0
}

// readHistory also expands the config here, to see whether the next update would agree.
func readHistory(ctx context.Context, x config.Expander, t model.Target, foreign Foreign) (*history, error) {
	manifest, err := x.Expand(ctx, t, template.Source{ConfigName: "expandedConfig", Config: foreign.ExpandedConfig}, time.Now())
	if err != nil {
		return nil, err
	}
	theirs, err := parseLayout(foreign.Layout)
	if err != nil {
		return nil, model.Faults{{Code: model.CodeExpansion, Message: "the manifest's layout cannot be read: " + err.Error()}}
	}
	manifest.Layout = theirs
	manifest.Warnings = nil
	h := &history{manifest: manifest, remembered: map[string]map[string]any{}}

	applied := draws.Earlier{Source: foreign.Source, Manifest: manifest, Draws: state.Draws{Time: foreign.Created.Unix()}}
	next, err := draws.Expand(ctx, x, draws.Request{
		Target: t, Source: foreign.Source, Time: time.Now(), History: func() ([]draws.Earlier, error) { return []draws.Earlier{applied}, nil },
	})
	ours := next.Manifest
	if faults, ok := errors.AsType[model.Faults](err); ok {
		h.warnings = append(h.warnings, model.Warnf(model.WarnExpansion, "", "the config does not expand here, so mend it before the next update: %v", faults[0]))
	} else if err != nil {
		return nil, err
	} else {
		h.unredact(ours, expandAgain(ctx, x, t, foreign))
		if h.compare(ours) {
			manifest.Layout = ours.Layout
		}
		h.rememberOutputs(ours.Layout, theirs)
	}
	for _, r := range manifest.Resources {
		h.remember(r.Properties, foreign.Made[r.Name].FinalProperties)
	}
	return h, nil
}

// expandAgain expands the config at another time and for nobody, if that can tell anything of a withheld value.
func expandAgain(ctx context.Context, x config.Expander, t model.Target, foreign Foreign) *template.Manifest {
	if isRedacted(foreign.ExpandedConfig) && !isRedacted(foreign.Source.Config) {
		t.Actor.Name = ""
		if again, err := x.Expand(ctx, t, foreign.Source, foreign.Created); err == nil {
			return again
		}
	}
	return &template.Manifest{}
}

// parseLayout passes over keys that it does not know.
func parseLayout(text string) (layout template.Layout, err error) {
	var tree any
	if err := document.Unmarshal("layout", []byte(cmp.Or(text, "{}")), &tree); err != nil {
		return layout, err
	}
	return layout, document.DecodeJSON(value.Encode(tree), &layout)
}

func resourcesByName(m *template.Manifest) map[string]template.Resource {
	byName := make(map[string]template.Resource, len(m.Resources))
	for _, r := range m.Resources {
		byName[r.Name] = r
	}
	return byName
}

// unredact puts back the hidden values that are certain: references, and what the templates,
// which are not redacted, give every time without a hidden value of the config's to go on.
func (h *history) unredact(ours, again *template.Manifest) {
	first, second := resourcesByName(ours), resourcesByName(again)
	for i, r := range h.manifest.Resources {
		if !value.Any(r.Properties, isRedacted) {
			continue
		}
		certain := value.Overlay(first[r.Name].Properties, second[r.Name].Properties, func(leaf, again any) any {
			if _, isText := leaf.(string); !isText || leaf == again || hasReference(leaf) {
				return leaf
			}
			return value.Redacted
		})
		h.manifest.Resources[i].Properties = value.Overlay(r.Properties, certain, unlessRedacted)
	}
}

// unlessRedacted is for Overlay: it takes the other value in place of a hidden one.
func unlessRedacted(leaf, other any) any {
	if isRedacted(leaf) && other != nil {
		return other
	}
	return leaf
}

// compare warns of each resource that expands otherwise now, and reports whether none does.
func (h *history) compare(ours *template.Manifest) (same bool) {
	now := resourcesByName(ours)
	var differing []string
	for _, then := range h.manifest.Resources {
		if !sameDeclaration(then, now[then.Name]) {
			differing = append(differing, then.Name)
		}
		delete(now, then.Name)
	}
	differing = append(differing, slices.Sorted(maps.Keys(now))...)
	for _, name := range differing {
		h.warnings = append(h.warnings, model.Warnf(model.WarnExpansion, name, "the config now expands to something else for it, as when a template "+
			"uses the time or the user's name; what Deployment Manager applied is imported, and the next plan shows the difference"))
	}
	return len(differing) == 0
}

func sameDeclaration(a, b template.Resource) bool {
	first := value.Overlay(a.Properties, b.Properties, unlessRedacted)
	return a.Type == b.Type && a.Action == b.Action && value.Equal(a.AccessControl, b.AccessControl) &&
		value.Equal(first, value.Overlay(b.Properties, first, unlessRedacted))
}

func (h *history) rememberOutputs(ours, theirs template.Layout) {
	for _, output := range ours.Outputs {
		if at := slices.IndexFunc(theirs.Outputs, func(o template.Output) bool { return o.Name == output.Name }); at >= 0 {
			h.remember(output.FinalValue, theirs.Outputs[at].FinalValue)
		}
	}
	children := map[string]template.Layout{}
	for _, child := range theirs.Resources {
		children[child.Name] = child
	}
	for _, child := range ours.Resources {
		h.rememberOutputs(child, children[child.Name])
	}
}

// remember learns the values of references from a value as it was written and as it was
// resolved. Nothing else keeps an action's answer, or a key that only a create returns.
func (h *history) remember(written, final any) {
	value.Overlay(written, final, func(leaf, resolved any) any {
		text, _ := leaf.(string)
		references, _ := reference.Find(text)
		if len(references) == 0 || resolved == nil || value.Any(resolved, isRedacted) || value.Any(resolved, hasReference) {
			return nil
		}
		values := []any{resolved}
		if references[0].Text != text {
			values = valuesWithin(text, references, fmt.Sprint(resolved))
		}
		for i, found := range values {
			ref := references[i]
			if ref.Calls != nil {
				continue // this is what functions made of the value
			}
			if h.remembered[ref.Resource] == nil {
				h.remembered[ref.Resource] = map[string]any{}
			}
			// A whole string has kept the value's type, which a part of one has not.
			if known := h.remembered[ref.Resource]; known[ref.Path.String()] == nil || ref.Text == text {
				known[ref.Path.String()] = sensitive.Rule{}.MarkAt(found, ref.Path)
			}
		}
		return nil
	})
}

// valuesWithin cuts the references' values out of a resolved text, if there is just one way to.
func valuesWithin(written string, references []reference.Reference, resolved string) (values []any) {
	var literals []string
	for _, ref := range references {
		before, after, _ := strings.Cut(written, ref.Text)
		literals = append(literals, regexp.QuoteMeta(before))
		written = after
	}
	literals = append(literals, regexp.QuoteMeta(written))
	cut := func(wildcard string) []string {
		pattern, err := regexp.Compile("(?s)^" + strings.Join(literals, wildcard) + "$")
		if err != nil {
			return nil
		}
		return pattern.FindStringSubmatch(resolved)
	}
	longest := cut("(.*)")
	if longest == nil || !slices.Equal(longest, cut("(.*?)")) {
		return nil
	}
	for _, text := range longest[1:] {
		values = append(values, text)
	}
	return values
}
