package uniform

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/wire"
	"github.com/dm-gateway/gateway/internal/server/rest"
	"github.com/dm-gateway/gateway/internal/upstream"
)

type listView struct {
	Resources     []resourceView `json:"resources"`
	NextPageToken string         `json:"nextPageToken,omitempty"`
	Unreachable   []string       `json:"unreachable,omitempty"`
}

func (s session) list(ctx context.Context, c *rest.Call, r crud.Resource) (any, error) {
	everywhere := r.Location == "" && r.Parent == "" && r.Type.Listing().ListsEverywhere()
	if everywhere {
		r.Location = address.AllLocations
	}
	options, err := listOptions(c, r)
	if err != nil {
		return nil, err
	}
	m, err := s.maskFor(c, r.Type)
	if err != nil {
		return nil, err
	}
	if m != nil {
		if err := refuseProbing(options.Parameters); err != nil {
			return nil, err
		}
	}
	page, err := s.crud.Reader.List(ctx, r, options)
	if everywhere && upstream.KindOf(err) == upstream.Invalid {
		refusal := *rest.ErrorOf(err)
		refusal.Message += " If this API cannot list all locations at once, give ?location=."
		return nil, &refusal
	}
	if err != nil {
		return nil, err
	}
	answer := listView{Resources: make([]resourceView, len(page.Objects)), NextPageToken: page.NextPageToken, Unreachable: page.Unreachable}
	for i, object := range page.Objects {
		answer.Resources[i] = viewOf(r.Type, m.hide(object))
	}
	return answer, nil
}

// listOptions reads the query, whose parameters depend on the type.
func listOptions(c *rest.Call, r crud.Resource) (wire.ListOptions, error) {
	own := append(addressParameters(), "pageSize", "pageToken")
	passed, repeated := r.Type.Listing().Parameters(r.Location)
	options := wire.ListOptions{Parameters: url.Values{}}
	for name, values := range c.URL.Query() {
		switch known := slices.Concat(own, passed); {
		case !slices.Contains(known, name):
			return options, rest.Invalid("unknown query parameter %q%s; a list of %s takes %s", name, document.Suggest(name, known),
				r.Type.Collection(), strings.Join(known, ", "))
		case len(values) > 1 && !slices.Contains(repeated, name):
			return options, rest.Invalid("the query parameter %s is given %d times", name, len(values))
		case !slices.Contains(own, name):
			options.Parameters[name] = values
		}
	}
	page, err := c.Page("pageSize")
	options.Token = page.Token
	if page.Size != rest.MaxPageSize { // some APIs refuse so many, and each has a default
		options.Size = page.Size
	}
	return options, err
}

const plainTerm = `(name|state|status|labels\.[\w-]+|metadata\.name) *(!=|=|:| eq | ne ) *("[\w./*-]*"|[\w./*-]+)`

var (
	searchParameter = document.LazyPattern(`(?i)filter|query|search|fieldSelector|^q$`)
	plainFilter     = document.LazyPattern(`^(\(?` + plainTerm + `\)?( +(AND +|OR +)?|,|$))*$`)
)

// refuseProbing keeps a viewer from finding a hidden value out, letter by letter, from what a filter matches.
func refuseProbing(parameters url.Values) error {
	for name, values := range parameters {
		if searchParameter().MatchString(name) && slices.ContainsFunc(values, func(text string) bool { return !plainFilter().MatchString(text) }) {
			return rest.PermissionDenied.Errorf("a viewer's %s may only compare name, state, status and labels.KEY with plain values, "+
				"since any other field may be sensitive", name)
		}
	}
	return nil
}
