package dmapi

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/server/rest"
)

// The values of orderBy.
const (
	byName      = "name"
	newestFirst = "creationTimestamp desc"
)

func listParameters() []string { return []string{"filter", "maxResults", "orderBy", "pageToken"} }

// pagesOf pages through a list that is at hand whole.
func pagesOf[T any](items []T) rest.Pager[T] {
	return func(page model.Page) ([]T, string, error) {
		start, err := strconv.Atoi(cmp.Or(page.Token, "0"))
		if err != nil || start < 0 {
			return nil, "", rest.Invalid("The page token is not one that this list gave out.")
		}
		start = min(start, len(items))
		if end := start + page.Size; end < len(items) {
			return items[start:end], strconv.Itoa(end), nil
		}
		return items[start:], "", nil
	}
}

// listing is a collection whose items are fetched in one order, and shown as views.
type listing[Item, View any] struct {
	collection, order string
	fetch             rest.Pager[Item]
	view              func(*rest.Call, Item) (View, error)
}

func (l listing[Item, View]) answer(c *rest.Call) (any, error) {
	page, err := c.Page("maxResults")
	if err != nil {
		return nil, err
	}
	keep, err := parseFilter(c.Query("filter"))
	if err != nil {
		return nil, err
	}
	fetch, err := ordered(l.views(c), l.order, cmp.Or(c.Query("orderBy"), l.order))
	if err != nil {
		return nil, err
	}
	for {
		var views []View
		if views, page.Token, err = fetch(page); err != nil {
			return nil, err
		}
		if keep != nil {
			views = slices.DeleteFunc(slices.Clone(views), func(view View) bool { return !keep(fieldsOf(view)) })
		}
		if len(views) > 0 || page.Token == "" {
			return rest.List(l.collection, views, page.Token), nil
		}
	}
}

func (l listing[Item, View]) views(c *rest.Call) rest.Pager[View] {
	return func(page model.Page) ([]View, string, error) {
		items, next, err := l.fetch(page)
		views := make([]View, len(items))
		for i := 0; i < len(items) && err == nil; i++ {
			views[i], err = l.view(c, items[i])
		}
		return views, next, err
	}
}

// ordered reads the whole collection only when another order than its own is wanted.
func ordered[View any](fetch rest.Pager[View], own, wanted string) (rest.Pager[View], error) {
	if wanted == own {
		return fetch, nil
	}
	field, ok := map[string]string{byName: "name", newestFirst: "insertTime"}[wanted]
	if !ok {
		return nil, rest.Invalid("orderBy must be %q or %q, not %q.", byName, newestFirst, wanted)
	}
	views, err := fetch.All()
	keys, places := make([]string, len(views)), make([]int, len(views))
	for i, view := range views {
		keys[i], _ = fieldsOf(view)[field].(string)
		places[i] = i
	}
	slices.SortStableFunc(places, func(a, b int) int { return strings.Compare(keys[a], keys[b]) })
	if wanted == newestFirst {
		slices.Reverse(places)
	}
	sorted := make([]View, len(views))
	for i, place := range places {
		sorted[i] = views[place]
	}
	return pagesOf(sorted), err
}

// fieldsOf gives a view as the client will see it.
func fieldsOf(view any) (fields map[string]any) {
	if text, err := json.Marshal(view); err == nil {
		_ = document.DecodeJSON(text, &fields) // a view that is no object fails again when it is sent
	}
	return fields
}
