package generic

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/ident"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

func listResources(c *api.Call) (any, error) {
	if _, err := c.FindOwned(respath.Parent(c.Path)); err != nil {
		return nil, err
	}
	parent := c.Query.Get("parent")
	members := slices.DeleteFunc(c.Store.Members(c.Path), func(member store.Entry) bool {
		body := member.Body
		return parent != "" && body["parent"] != nil && c.Store.WithProjectID(obj.Text(body, "parent")) != c.Store.WithProjectID(parent) ||
			!MatchesFilter(body, c.Query.Get("filter"))
	})
	return c.Page(members, func(r *store.Record) obj.Map { return c.View(r.Body) })
}

var conjunction = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\)\s*(AND\s*)?\(`) })

// MatchesFilter understands a comparison, FIELD=VALUE or FIELD:VALUE, and several in parentheses that must all hold.
// Any other filter matches everything.
func MatchesFilter(body obj.Map, filter string) bool {
	if inside, ok := strings.CutPrefix(filter, "("); ok && strings.HasSuffix(inside, ")") {
		comparisons := conjunction().Split(strings.TrimSuffix(inside, ")"), -1)
		return !slices.ContainsFunc(comparisons, func(comparison string) bool { return !MatchesFilter(body, comparison) })
	}
	i := strings.IndexAny(filter, "=:")
	if i < 0 {
		return true
	}
	wanted := strings.Trim(filter[i+1:], ` "'`)
	value := obj.Text(body, strings.Split(ident.CamelCase(strings.TrimSpace(filter[:i])), ".")...)
	return value == "" || strings.ContainsAny(wanted, " *") || value == wanted || respath.Last(value) == wanted
}

// listAggregated lists a compute collection across zones and regions.
func listAggregated(c *api.Call) (any, error) {
	project, collection := "projects/"+c.Project(), respath.Last(c.Path)
	scopes := obj.Map{}
	for _, scope := range [...]string{"global", "regions/-", "zones/-"} {
		for _, member := range c.Store.Members(project + "/" + scope + "/" + collection) {
			group := obj.Ensure(scopes, strings.TrimPrefix(respath.Owner(member.Path), project+"/"))
			group[collection] = append(obj.List(group, collection), c.View(member.Body))
		}
	}
	return obj.Map{"items": scopes}, nil
}

// ListedRegions are a few of Google's. Every other works too.
var ListedRegions = []string{"asia-east1", "europe-west1", "us-central1", "us-east1", "us-west1"}

// listLocations adds those in which the project has something, since Google lists every location that it serves.
func listLocations(c *api.Call) (any, error) {
	ids := slices.Concat(ListedRegions, c.Store.Ids(c.Path))
	slices.Sort(ids)
	return LocationList(c, slices.Compact(ids)), nil
}

// LocationList answers a list of locations with the given ones.
func LocationList(c *api.Call, ids []string) obj.Map {
	var locations []any
	for _, id := range ids {
		locations = append(locations, obj.Map{"name": c.Path + "/" + id, "locationId": id})
	}
	return obj.Map{"locations": locations}
}
