package api

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/ident"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

// Answer is an HTTP status and a JSON body.
type Answer struct {
	Status int
	Body   []byte
}

// Encode turns a handler's result into an answer.
func (c *Call) Encode(result any) (Answer, error) {
	if c.Route.Response == nil {
		return Answer{Status: http.StatusNoContent}, nil
	}
	if encoded, ok := result.([]byte); ok {
		return Answer{Status: http.StatusOK, Body: encoded}, nil
	}
	encoded, err := json.Marshal(result)
	return Answer{Status: http.StatusOK, Body: encoded}, err
}

// Refusal answers with an error, in the envelope of the API that was called.
func (c *Call) Refusal(err error) Answer {
	format := apierr.StatusOnly
	if c.API != nil {
		format = c.API.Envelope
	}
	status, body := apierr.Encode(err, format)
	return Answer{Status: status, Body: body}
}

// View turns a stored body into an answer.
func (c *Call) View(body obj.Map) obj.Map {
	if c.API.View != nil {
		return c.API.View(c, body)
	}
	return body
}

// TypeURL returns the @type field of one of the API's messages.
func (c *Call) TypeURL(message string) obj.Map {
	return obj.Map{"@type": fmt.Sprintf("type.googleapis.com/google.cloud.%s.%s.%s", c.API.Doc.Name, c.API.Doc.Version, message)}
}

// KindName is the value of the older APIs' kind field, such as compute#network.
func (c *Call) KindName(schema *discovery.Field) string {
	return cmp.Or(c.API.KindPrefix, c.API.Doc.Name) + "#" + ident.Uncapitalised(schema.SchemaName())
}

const defaultPageSize = 100

// Page answers a list method with one page of entries, which are in the order of their keys.
func (c *Call) Page(entries []store.Entry, view func(*store.Record) obj.Map) (obj.Map, error) {
	after, err := base64.RawURLEncoding.DecodeString(cmp.Or(c.Query.Get("pageToken"), c.Query.Get("continue")))
	if err != nil {
		return nil, apierr.Invalid("The page token is not valid.")
	}
	size, _ := strconv.Atoi(cmp.Or(c.Query.Get("pageSize"), c.Query.Get("maxResults"), c.Query.Get("limit")))
	schema, result := c.ResponseSchema(), obj.Map{}
	tokenPath := []string{"nextPageToken"}
	if schema.Child("metadata").Has("continue") {
		tokenPath = []string{"metadata", "continue"}
	}
	if size <= 0 {
		size = defaultPageSize
	}
	entries = slices.DeleteFunc(entries, func(e store.Entry) bool { return e.Key <= string(after) })
	if len(entries) > size && schema.Has(tokenPath[0]) {
		entries = entries[:size]
		obj.Assign(result, base64.RawURLEncoding.EncodeToString([]byte(entries[size-1].Key)), tokenPath...)
	}
	if len(entries) > 0 {
		items := make([]any, len(entries))
		for i, e := range entries {
			items[i] = view(e.Record)
		}
		result[itemsField(schema, respath.Last(c.Path))] = items
	}
	if c.API.Legacy && schema.Has("kind") {
		result["kind"] = c.KindName(schema)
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
