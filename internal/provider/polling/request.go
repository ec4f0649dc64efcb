package polling

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/mapping"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/provider/wire"
)

// Request reads the operation at a path that Read gave. With wait, and where the API can, the call
// lasts until the operation ends or some seconds pass; blocking says whether it will.
func Request(ctx context.Context, m *binding.Method, s address.Subject, path string, wait bool) (request *wire.Request, blocking bool, err error) {
	poller, err := pollerOf(m, path)
	if err != nil {
		return nil, false, err
	}
	d := wire.NewDraft(m, address.Subject{Project: s.Project, Identity: s.Identity}, nil)
	mappings, err := m.Mappings()
	if err != nil {
		return nil, false, err
	}
	// Headers follow the write to its polls, as do the parameters that every method is given.
	mappings = tree.Filter(slices.Concat(mappings, m.Owner.Rules.Mappings), func(given *mapping.Mapping) bool {
		spec := given.Spec()
		return definition.IsAt(spec, mapping.Header) && (m.Takes(given) || given.Matches("get", http.MethodGet)) ||
			definition.IsAt(spec, mapping.Query) && spec.MethodMatch == "" && slices.Contains(m.Owner.Rules.Mappings, given)
	})
	if err := mapping.Apply(ctx, mappings, address.MappingInput(s, d.Values, nil), d.Request); err != nil {
		return nil, false, err
	}
	httpMethod, id := http.MethodGet, m.Id
	var body []byte
	if asyncRule(m) == nil {
		plain, rawQuery, _ := strings.Cut(path, "?")
		if query, _ := url.ParseQuery(rawQuery); query.Has(scopeParameter) {
			d.Query.Set(scopeParameter, query.Get(scopeParameter))
		}
		path = wire.EscapeSegments(plain)
	} else if len(d.Query) > 0 && strings.Contains(path, "?") {
		path, d.Query = path+"&"+d.Query.Encode(), nil
	}
	if poller != nil {
		id = poller.Id
		if waiter := poller.Collection.Methods["wait"]; wait && waiter != nil && strings.HasPrefix(waiter.Path, poller.Path) {
			blocking, httpMethod, id = true, waiter.HttpMethod, waiter.Id
			path += strings.TrimPrefix(waiter.Path, poller.Path)
			if m.Owner.API.RequestSchema(waiter).Has("timeout") {
				body = []byte(`{"timeout":"30s"}`)
			}
		}
	}
	if request, err = d.To(httpMethod, path, body); err == nil {
		request.MethodID, request.Repeatable, request.Polls = id, true, true
	}
	return request, blocking, err
}
