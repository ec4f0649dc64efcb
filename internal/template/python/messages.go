package python

import (
	"encoding/json"

	"github.com/dm-gateway/gateway/internal/document"
)

// Request asks for one run of a template. It goes to worker/serve.py as a line of JSON.
type Request struct {
	Template   string            `json:"template"`
	Resource   *document.Node    `json:"resource"`
	Properties *document.Node    `json:"properties"`
	Env        map[string]string `json:"env"`
	// The keys of the streams of random values.
	Key       string `json:"key"`
	ModuleKey string `json:"moduleKey"`
}

// Reply is what came of a Request: a Text, a Value or a Problem.
type Reply struct {
	Text       *string           `json:"text"`
	Value      json.RawMessage   `json:"value"`
	Line       int               `json:"line"`  // of a Python template's function
	Lines      []int32           `json:"lines"` // for each line of a Jinja template's text, the line that made it
	Files      map[int]string    `json:"files"` // by line of the text, where an included file made it
	Problem    *document.Problem `json:"problem"`
	Undefined  []Undefined       `json:"undefined"`
	Drew       bool              `json:"drew"`
	ModuleDrew bool              `json:"moduleDrew"`
}

// Undefined is a place where a Jinja template printed something that does not exist, and so nothing.
type Undefined struct {
	document.Position
	Name string `json:"name"`
	// IsKey is set for a key of a map, and not for a variable.
	IsKey bool `json:"isKey"`
}

// Result returns what the template made, as YAML or JSON.
func (r Reply) Result() string {
	if r.Text != nil {
		return *r.Text
	}
	return string(r.Value)
}
