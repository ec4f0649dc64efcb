package sandbox_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

// TestEveryConventionalCollection takes each collection whose create has the id in its query through create,
// operation, get, list and delete, with no knowledge of the API.
func TestEveryConventionalCollection(t *testing.T) {
	tried, failed := 0, 0
	for _, entry := range discovery.List() {
		if entry.Version != "v1" {
			continue
		}
		doc := must(discovery.Embedded(entry.Name, entry.Version))
		c := newCloud(t, sandbox.Options{})
		var made []string
		for _, collection := range doc.Collections() {
			create, get := collection.Methods["create"], collection.Methods["get"]
			if create == nil || get == nil || collection.Methods["delete"] == nil || !strings.Contains(get.Path, "{+name}") {
				continue
			}
			item, err := createConventionally(c, doc, create, get)
			if item == "" {
				continue
			}
			if tried++; err != nil {
				failed++
				t.Logf("%s: %.200v", create.Id, err)
				continue
			}
			made = append(made, item)
		}
		for i := len(made) - 1; i >= 0; i-- {
			if deleted, read := c.send("DELETE", made[i], ""), c.send("GET", made[i], ""); deleted.status != 200 || read.status != 404 {
				failed++
				t.Logf("%s: %.200s", deleted.call, deleted.text)
			}
		}
	}
	t.Logf("%d of %d collections failed", failed, tried)
	if tried < 400 || failed*100 > tried {
		t.Error("fewer than 99% work with an empty body")
	}
}

func TestEveryComputeCollection(t *testing.T) {
	doc, c := must(discovery.Embedded("compute", "v1")), newCloud(t, sandbox.Options{})
	for _, collection := range doc.Collections() {
		insert, get := collection.Methods["insert"], collection.Methods["get"]
		if insert == nil || get == nil || collection.Methods["delete"] == nil || !strings.HasPrefix(get.Path, "projects/") || len(insert.ParameterOrder) > 2 ||
			slices.Contains([]string{"firewalls", "subnetworks", "instances", "wireGroups"}, collection.Name) { // these need more than a name
			continue
		}
		item := doc.BaseUrl + pathVariable.ReplaceAllString(get.Path, "sample")
		operation := c.ok("POST", doc.BaseUrl+pathVariable.ReplaceAllString(insert.Path, "sample"), `{"name": "sample"}`)
		c.get(operation.at("selfLink")).has("status", "DONE")
		if patch := collection.Methods["patch"]; patch != nil && patch.Path == get.Path {
			c.ok("PATCH", item, `{"labels": {"a": "b"}}`)
		}
		c.get(item).has("name", "sample")
		remove := collection.Methods["delete"]
		c.ok(remove.HttpMethod, doc.BaseUrl+pathVariable.ReplaceAllString(remove.Path, "sample"), "")
		c.refuses("GET", item, "", 404, "notFound")
	}
}

var pathVariable = regexp.MustCompile(`\{[^}]*\}`)

// createConventionally returns the URL of what it made, or "" if the collection or a parent follows other conventions.
func createConventionally(c cloud, doc *discovery.Document, create, get *discovery.Method) (string, error) {
	root := doc.RootUrl + doc.ServicePath
	item, query := root+pathVariable.ReplaceAllString(get.FlatPath, "sample"), url.Values{}
	for name, parameter := range create.Parameters {
		if parameter.Location == "query" && strings.HasSuffix(name, "Id") && name != "requestId" && name != "projectId" {
			query.Set(name, "sample")
		}
	}
	if len(query) == 0 {
		return "", nil
	}
	collection := root + pathVariable.ReplaceAllString(create.FlatPath, "sample")
	created := c.send(create.HttpMethod, collection+"?"+query.Encode(), "{}")
	switch {
	case created.status == 404 && strings.Contains(created.text, "was not found"):
		return "", nil
	case created.status != 200:
		return item, fmt.Errorf("create: %s", created.text)
	}
	if doc.ResponseSchema(create).Has("done") && hasOperations(doc) {
		if polled := c.send("GET", strings.Split(item, "/v1/")[0]+"/v1/"+created.at("name"), ""); polled.at("done") != "true" {
			return item, fmt.Errorf("poll: %s", polled.text)
		}
	}
	read := c.send("GET", item, "")
	if read.status != 200 {
		return item, fmt.Errorf("get: %s", read.text)
	}
	name := must(json.Marshal(read.at("name")))
	if listed := c.send("GET", collection, ""); listed.status == 200 && read.at("name") != "" && !strings.Contains(listed.text, string(name)) {
		return item, fmt.Errorf("list: %s", listed.text)
	}
	return item, nil
}

func hasOperations(doc *discovery.Document) bool {
	for _, collection := range doc.Collections() {
		if strings.HasSuffix(collection.Name, "operations") && collection.Methods["get"] != nil {
			return true
		}
	}
	return false
}
