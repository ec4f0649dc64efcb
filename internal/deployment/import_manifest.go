package deployment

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

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/template"
)

const warnExpansion = "EXPANSION_DIFFERS"

// firstManifest loads what Deployment Manager expanded, since that is what the resources were
// made from. The config is expanded here too, to see whether the next update would agree.
func (im *importer) firstManifest(ctx context.Context) (expansion, error) {
	manifest, err := im.expand(ctx, im.target, template.Source{ConfigName: "expandedConfig", Config: im.foreign.ExpandedConfig}, time.Now())
	if err != nil {
		return expansion{}, err
	}
	theirs, err := parseLayout(im.foreign.Layout)
	if err != nil {
		return expansion{}, Faults{{Code: CodeExpansion, Message: "the manifest's layout cannot be read: " + err.Error()}}
	}
	manifest.Layout, manifest.Warnings, im.recovered = theirs, nil, map[string]map[string]any{}

	ours, err := im.expand(ctx, im.target, im.foreign.Source, time.Now())
	if faults, ok := errors.AsType[Faults](err); ok {
		im.warn(warnExpansion, "", "the config does not expand here, so mend it before the next update: %v", faults[0])
	} else if err != nil {
		return expansion{}, err
	} else {
		im.unredact(ctx, manifest, ours)
		if im.compareExpansions(manifest, ours) {
			manifest.Layout = ours.Layout
		}
		im.recoverOutputs(ours.Layout, theirs)
	}
	for _, r := range manifest.Resources {
		im.recoverReferences(r.Properties, im.foreign.Made[r.Name].FinalProperties)
	}
	for _, f := range im.load(ctx, manifest) {
		im.warn(f.Code, f.Resource, "%s", f.Message)
	}
	return expansion{Manifest: manifest, AppliedAs: im.foreign.Manifest}, nil
}

// parseLayout passes over keys that it does not know.
func parseLayout(text string) (layout template.Layout, err error) {
	var tree any
	if err := document.Unmarshal("layout", []byte(cmp.Or(text, "{}")), &tree); err != nil {
		return layout, err
	}
	return layout, document.DecodeJSON(encode(tree), &layout)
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
func (im *importer) unredact(ctx context.Context, theirs, ours *template.Manifest) {
	if !isRedacted(im.foreign.ExpandedConfig) {
		return
	}
	first, second := resourcesByName(ours), map[string]template.Resource{}
	if !isRedacted(im.foreign.Source.Config) {
		other := Target{Project: im.target.Project, Name: im.target.Name}
		if again, err := im.expand(ctx, other, im.foreign.Source, im.foreign.Created); err == nil {
			second = resourcesByName(again)
		}
	}
	for i, r := range theirs.Resources {
		certain := overlay(first[r.Name].Properties, second[r.Name].Properties, func(text string, again any) any {
			if text == again || strings.Contains(text, referencePrefix) {
				return text
			}
			return redacted
		})
		theirs.Resources[i].Properties = overlay(r.Properties, certain, unlessRedacted)
	}
}

// unlessRedacted is for overlay: it takes the other value in place of a hidden one.
func unlessRedacted(text string, other any) any {
	if isRedacted(text) && other != nil {
		return other
	}
	return text
}

// compareExpansions warns of each resource that expands otherwise now, and reports whether none does.
func (im *importer) compareExpansions(theirs, ours *template.Manifest) (same bool) {
	now := resourcesByName(ours)
	var differing []string
	for _, then := range theirs.Resources {
		if !sameDeclaration(then, now[then.Name]) {
			differing = append(differing, then.Name)
		}
		delete(now, then.Name)
	}
	differing = append(differing, slices.Sorted(maps.Keys(now))...)
	for _, name := range differing {
		im.warn(warnExpansion, name, "the config now expands to something else for it, as when a template uses the time, the user's name "+
			"or random values; what Deployment Manager applied is imported, and the next plan shows the difference")
	}
	return len(differing) == 0
}

func sameDeclaration(a, b template.Resource) bool {
	first := overlay(a.Properties, b.Properties, unlessRedacted)
	return a.Type == b.Type && a.Action == b.Action && sameBody(a.AccessControl, b.AccessControl) &&
		sameBody(first, overlay(b.Properties, first, unlessRedacted))
}

func (im *importer) recoverOutputs(ours, theirs template.Layout) {
	for _, output := range ours.Outputs {
		if at := slices.IndexFunc(theirs.Outputs, func(o template.Output) bool { return o.Name == output.Name }); at >= 0 {
			im.recoverReferences(output.FinalValue, theirs.Outputs[at].FinalValue)
		}
	}
	children := map[string]template.Layout{}
	for _, child := range theirs.Resources {
		children[child.Name] = child
	}
	for _, child := range ours.Resources {
		im.recoverOutputs(child, children[child.Name])
	}
}

// recoverReferences learns the values of references from a value as it was written and as it was
// resolved. Nothing else keeps an action's answer, or a key that only a create returns.
func (im *importer) recoverReferences(written, final any) {
	overlayValue(written, final, func(text string, resolved any) any {
		references, _ := template.References(text)
		if len(references) == 0 || resolved == nil || mentions(resolved, redacted) || mentions(resolved, referencePrefix) {
			return nil
		}
		values := []any{resolved}
		if references[0].Text != text {
			values = valuesWithin(text, references, fmt.Sprint(resolved))
		}
		for i, value := range values {
			ref := references[i]
			if im.recovered[ref.Resource] == nil {
				im.recovered[ref.Resource] = map[string]any{}
			}
			// A whole string has kept the value's type, which a part of one has not.
			if known := im.recovered[ref.Resource]; known[ref.Path.String()] == nil || ref.Text == text {
				known[ref.Path.String()] = value
			}
		}
		return nil
	})
}

// valuesWithin cuts the references' values out of a resolved text, if there is just one way to.
func valuesWithin(written string, references []template.Reference, resolved string) (values []any) {
	var literals []string
	for _, ref := range references {
		before, after, _ := strings.Cut(written, ref.Text)
		literals, written = append(literals, regexp.QuoteMeta(before)), after
	}
	literals = append(literals, regexp.QuoteMeta(written))
	cut := func(value string) []string {
		pattern, err := regexp.Compile("(?s)^" + strings.Join(literals, value) + "$")
		if err != nil {
			return nil
		}
		return pattern.FindStringSubmatch(resolved)
	}
	longest := cut("(.*)")
	if longest == nil || !slices.Equal(longest, cut("(.*?)")) {
		return nil
	}
	for _, value := range longest[1:] {
		values = append(values, value)
	}
	return values
}
