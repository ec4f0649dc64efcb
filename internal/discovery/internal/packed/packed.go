// Package packed is the format of the embedded archive, shared by its generator and its reader.
//
// The archive is a zip file with an index and one member per API version. A member's first line is the
// description without its schemas; each further line is a schema's name, a tab and its JSON, so that a
// reader decodes only the schemas that it uses.
package packed

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	api "google.golang.org/api/discovery/v1"
)

// IndexName is the member that holds the list of entries.
const IndexName = "index.json"

// Entry names one embedded description and says where its API is served.
type Entry struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Title       string `json:"title"`
	Host        string `json:"host"`
	ServicePath string `json:"servicePath,omitempty"`
}

// MemberName is the member that holds one description.
func MemberName(name, version string) string { return name + "/" + version }

// Encode writes a description as a member.
func Encode(d api.RestDescription) ([]byte, error) {
	schemas := d.Schemas
	d.Schemas = nil
	var member bytes.Buffer
	lines := json.NewEncoder(&member)
	if err := lines.Encode(d); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(schemas)) {
		member.WriteString(name + "\t")
		if err := lines.Encode(schemas[name]); err != nil {
			return nil, err
		}
	}
	return member.Bytes(), nil
}

// Decode reads a member, and leaves its schemas as JSON.
func Decode(member []byte) (*api.RestDescription, map[string][]byte, error) {
	head, rest, _ := bytes.Cut(member, []byte("\n"))
	var d api.RestDescription
	if err := jsonv2.Unmarshal(head, &d); err != nil { // twice as fast, and most of an API's first use
		return nil, nil, err
	}
	schemas := map[string][]byte{}
	for line := range bytes.Lines(bytes.Clone(rest)) { // the clone lets the first line be freed
		name, schema, _ := bytes.Cut(line, []byte("\t"))
		schemas[string(name)] = schema
	}
	return &d, schemas, nil
}

// ReadDescription decodes a discovery document as Google publishes it, and strips it.
func ReadDescription(data []byte) (*api.RestDescription, error) {
	var d struct {
		api.RestDescription
		// Some documents give a string here, which the library's type refuses.
		VersionModule any `json:"version_module"`
	}
	if err := json.Unmarshal(data, &d); err != nil {
		return nil, err
	}
	Strip(&d.RestDescription)
	return &d.RestDescription, nil
}
