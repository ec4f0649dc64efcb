package mapping

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/dm-gateway/gateway/internal/document"
)

// Input is what mappings read: {project, location, resource: {name, properties, self}}, in JSON values.
type Input = map[string]any

// Request holds the parts of a call that mappings set. Path values are not yet escaped.
type Request struct {
	Path   map[string]string
	Query  url.Values
	Header http.Header
	Body   map[string]any
	// Sign asks for Google's token.
	Sign bool
}

// Apply runs mappings in order, so that a later one wins. One whose value is null or missing is skipped.
// req.Body is replaced, never changed in place.
func Apply(ctx context.Context, mappings []*Mapping, in Input, req *Request) error {
	budget := budget{input: in}
	for _, m := range mappings {
		if m.signs() {
			req.Sign = true
			req.Header.Del("Authorization")
			continue
		}
		value, err := m.value.eval(ctx, &budget)
		if err == nil && value != nil {
			err = m.set(req, value)
		}
		if err != nil {
			return m.explain(err)
		}
	}
	return nil
}

func (m *Mapping) set(req *Request, value any) error {
	switch m.spec.Location {
	case Body:
		body, err := with(req.Body, m.bodyPath, value)
		if err == nil {
			req.Body = body.(map[string]any)
		}
		return err
	case Query:
		return setQuery(req, m.spec.FieldName, value)
	}
	text, err := scalarText(value)
	if err != nil {
		return err
	}
	if m.spec.Location == Header {
		req.Sign = req.Sign && !m.setsAuthorization()
		return setHeader(req, m.spec.FieldName, text)
	}
	if req.Path == nil {
		req.Path = map[string]string{}
	}
	req.Path[m.spec.FieldName] = text
	return nil
}

func setHeader(req *Request, name, text string) error {
	text = strings.TrimSpace(text) // a key read from a file usually ends in a line break
	if !httpguts.ValidHeaderFieldValue(text) {
		return errors.New("the value holds a line break or another character that a header cannot carry")
	}
	if req.Header == nil {
		req.Header = http.Header{}
	}
	req.Header.Set(name, text)
	return nil
}

func setQuery(req *Request, name string, value any) (err error) {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	texts := make([]string, len(items))
	for i, item := range items {
		if texts[i], err = scalarText(item); err != nil {
			return err
		}
	}
	if req.Query == nil {
		req.Query = url.Values{}
	}
	req.Query[name] = texts
	return nil
}

func scalarText(value any) (string, error) {
	if text, ok := document.ScalarText(value); ok {
		return text, nil
	}
	return "", fmt.Errorf("expected a string, number or boolean, but got %s", describe(value))
}

func describe(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case map[string]any:
		return "an object"
	case []any:
		return "a list"
	}
	return "a plain value"
}

// with returns a copy of node that has value at path. What lies off the path is shared.
func with(node any, path document.Path, value any) (_ any, err error) {
	if len(path) == 0 {
		return value, nil
	}
	step := path[0]
	if step.Kind == document.Item {
		list, ok := node.([]any)
		if !ok && node != nil || step.Index > len(list) {
			return nil, fmt.Errorf("cannot set item %d: the body has no list of that length there", step.Index)
		}
		if list = slices.Clone(list); step.Index == len(list) {
			list = append(list, nil)
		}
		list[step.Index], err = with(list[step.Index], path[1:], value)
		return list, err
	}
	object, ok := node.(map[string]any)
	if !ok && node != nil {
		return nil, fmt.Errorf("cannot set %q: the body has %s there, not an object", step.Key, describe(node))
	}
	changed := make(map[string]any, len(object)+1)
	maps.Copy(changed, object)
	changed[step.Key], err = with(object[step.Key], path[1:], value)
	return changed, err
}
