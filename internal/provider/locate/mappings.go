package locate

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/mapping"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/provider/wire"
	"github.com/dm-gateway/gateway/internal/value"
)

// readMappings parses the identity out of the paths that a user's mappings build.
func (l Locator) readMappings(ctx context.Context, s address.Subject, v address.Values) error {
	if len(l.bound.Rules.Authored) == 0 {
		return nil
	}
	methods := []*binding.Method{l.bound.Verbs[binding.Create], l.bound.Verbs[binding.Get]}
	if l.bound.Action != nil {
		methods = []*binding.Method{l.bound.Action}
	}
	for _, m := range methods {
		if m == nil {
			continue
		}
		mapped := wire.NewMappedRequest(nil)
		if err := mapping.Apply(ctx, l.authoredFor(m), address.MappingInput(s, v, nil), mapped); err != nil {
			if tree.HoldsUnknown(s.Properties) {
				v[address.IDKey] = tree.UnknownText()
				return nil
			}
			return fault.Invalid("%v", err)
		}
		if err := l.readMapped(m, mapped, v); err != nil {
			return err
		}
	}
	return nil
}

// authoredFor returns the user's own mappings that apply to a method and can run without a read.
func (l Locator) authoredFor(m *binding.Method) []*mapping.Mapping {
	return tree.Filter(l.bound.Rules.Authored, func(a *mapping.Mapping) bool {
		return !definition.IsAt(a.Spec(), mapping.Header) && !a.ReadsSelf() && m.Takes(a)
	})
}

func (l Locator) readMapped(m *binding.Method, mapped *mapping.Request, v address.Values) error {
	if id := l.bound.Address.Slot(address.IDKey); m.IsCreate() && id != nil {
		body := m.Unwrap(mapped.Body)
		chosen := cmp.Or(mapped.Query.Get(l.bound.Naming.Parameter), tree.ScalarText(body[l.bound.Naming.Parameter]))
		if l.bound.Naming.Field != "" {
			chosen = cmp.Or(chosen, tree.TextAt(body, l.bound.Naming.Field))
		}
		if chosen != "" {
			l.assign(v, id, chosen)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(mapped.Path)) {
		template, text := m.Paths[name], mapped.Path[name]
		if l.bound.Address.Wild {
			template = strings.Replace(template, "{"+address.IDKey+"}", "{+"+address.IDKey+"}", 1)
		}
		read := address.MatchTemplate(template, text)
		switch {
		case read != nil || template == "":
			maps.Copy(v, read)
		case value.IsPlaceholder(text):
			address.Fill(m.Paths[name], func(key string) string { v[key] = text; return "" })
		default:
			return fault.Invalid("the mapping for %q of %s gives %q, which does not fit %s", name, m.Id, text, m.Paths[name])
		}
	}
	return nil
}
