package provider

import (
	"cmp"
	"net/url"
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
)

// ListOptions choose one page of a list.
type ListOptions struct {
	Token string
	// Size, if zero, is left to the API.
	Size int
	// Parameters are among those that ListParameters names.
	Parameters url.Values
}

// listMethod returns nil if the type has no list.
func (t *Type) listMethod(location string) *Method {
	if t.verbs[List] != nil && location == AllLocations {
		return cmp.Or(t.aggregatedList(), t.verbs[List])
	}
	return t.verbs[List]
}

// keptParameter matches what a caller cannot pass to a list: what says where to look or whom to bill, which the
// gateway must know; the paging, which it does itself; and what turns the answer into a stream.
var keptParameter = document.LazyPattern(`(?i)project|parent|^(location|pageToken|continue|pageSize|maxResults|limit|watch)$`)

// ListParameters returns the API's own parameters that a list in a location takes, and those of them that may be repeated.
func (t *Type) ListParameters(location string) (names, repeated []string) {
	m := t.listMethod(location)
	if m == nil {
		return nil, nil
	}
	for name, parameter := range m.Parameters {
		if parameter.Location != "query" || m.queries[name] != "" || keptParameter().MatchString(name) {
			continue
		}
		names = append(names, name)
		if parameter.Repeated {
			repeated = append(repeated, name)
		}
	}
	slices.Sort(names)
	return names, repeated
}

// ListsEverywhere reports whether a list that names no location is to ask for all of them.
func (t *Type) ListsEverywhere() bool {
	return t.address.slot(locationKey) != nil && t.rules.location == nil && t.LocationsFrom() == ""
}
