package sandbox

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
)

const defaultPageSize = 100

func listResources(c *call) (any, error) {
	if _, err := c.findOwned(parentPath(c.path)); err != nil {
		return nil, err
	}
	parent := c.query.Get("parent")
	members := slices.DeleteFunc(c.store.members(c.path), func(member entry) bool {
		body := member.Body
		return parent != "" && body["parent"] != nil && c.store.withProjectID(text(body, "parent")) != c.store.withProjectID(parent) ||
			!matchesFilter(body, c.query.Get("filter"))
	})
	return c.page(members, func(r *record) object { return c.view(r.Body) })
}

// matchesFilter understands one comparison, FIELD=VALUE or FIELD:VALUE. Any other filter matches everything.
func matchesFilter(body object, filter string) bool {
	i := strings.IndexAny(filter, "=:")
	if i < 0 {
		return true
	}
	wanted := strings.Trim(filter[i+1:], ` "'`)
	value := text(body, strings.Split(camelCase(strings.TrimSpace(filter[:i])), ".")...)
	return value == "" || strings.ContainsAny(wanted, " *") || value == wanted || lastSegment(value) == wanted
}

// page answers a list method with one page of entries, which are in the order of their keys.
func (c *call) page(entries []entry, view func(*record) object) (object, error) {
	after, err := base64.RawURLEncoding.DecodeString(cmp.Or(c.query.Get("pageToken"), c.query.Get("continue")))
	if err != nil {
		return nil, invalid("The page token is not valid.")
	}
	size, _ := strconv.Atoi(cmp.Or(c.query.Get("pageSize"), c.query.Get("maxResults"), c.query.Get("limit")))
	schema, result := c.responseSchema(), object{}
	tokenPath := []string{"nextPageToken"}
	if schema.Child("metadata").Has("continue") {
		tokenPath = []string{"metadata", "continue"}
	}
	if size <= 0 {
		size = defaultPageSize
	}
	entries = slices.DeleteFunc(entries, func(e entry) bool { return e.key <= string(after) })
	if len(entries) > size && schema.Has(tokenPath[0]) {
		entries = entries[:size]
		assign(result, base64.RawURLEncoding.EncodeToString([]byte(entries[size-1].key)), tokenPath...)
	}
	if len(entries) > 0 {
		items := make([]any, len(entries))
		for i, e := range entries {
			items[i] = view(e.record)
		}
		result[itemsField(schema, lastSegment(c.path))] = items
	}
	if c.api.legacy && schema.Has("kind") {
		result["kind"] = c.kindName(schema)
	}
	return result, nil
}

// itemsField names the field of a list's answer that holds the resources.
func itemsField(schema *discovery.Field, collection string) string {
	for _, name := range append([]string{collection, "items"}, schema.Names()...) {
		if schema.Child(name).Items().Type() == "object" {
			return name
		}
	}
	return "items"
}

// listAggregated lists a compute collection across zones and regions.
func listAggregated(c *call) (any, error) {
	project, collection := "projects/"+c.project(), lastSegment(c.path)
	scopes := object{}
	for _, scope := range [...]string{"global", "regions/-", "zones/-"} {
		for _, member := range c.store.members(project + "/" + scope + "/" + collection) {
			group := ensure(scopes, strings.TrimPrefix(ownerPath(member.path), project+"/"))
			group[collection] = append(list(group, collection), c.view(member.Body))
		}
	}
	return object{"items": scopes}, nil
}
