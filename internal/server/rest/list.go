package rest

import (
	"strconv"

	"github.com/dm-gateway/gateway/internal/deployment/model"
)

// MaxPageSize is the largest page of a list, and the default one.
const MaxPageSize = 500

// Pager returns one page of a collection, and the next page's token.
type Pager[T any] func(model.Page) ([]T, string, error)

// All reads every page.
func (fetch Pager[T]) All() (items []T, err error) {
	for page := (model.Page{Size: MaxPageSize}); ; {
		var more []T
		more, page.Token, err = fetch(page)
		if items = append(items, more...); err != nil || page.Token == "" {
			return items, err
		}
	}
}

// Page reads pageToken and the parameter that gives the page's size.
func (c *Call) Page(sizeParameter string) (model.Page, error) {
	page := model.Page{Token: c.Query("pageToken"), Size: MaxPageSize}
	if text := c.Query(sizeParameter); text != "" {
		size, err := strconv.Atoi(text)
		if err != nil || size < 0 {
			return page, Invalid("%s must be a whole number, 0 or more, not %q", sizeParameter, text)
		}
		if size > 0 {
			page.Size = min(size, MaxPageSize)
		}
	}
	return page, nil
}

// List is one page of a collection, as Google's APIs give it.
func List[T any](collection string, items []T, nextPageToken string) map[string]any {
	if items == nil {
		items = []T{}
	}
	page := map[string]any{collection: items}
	if nextPageToken != "" {
		page["nextPageToken"] = nextPageToken
	}
	return page
}
