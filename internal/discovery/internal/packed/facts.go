package packed

import (
	"strings"

	api "google.golang.org/api/discovery/v1"
)

// Facts are what a field's prose says of its behaviour.
type Facts uint8

// The facts that Google's descriptions state in prose.
const (
	OutputOnly Facts = 1 << iota
	InputOnly
	Immutable
	Required
)

// phrases holds each fact's wording, in the order of its bit.
var phrases = [...]string{"Output only", "Input only", "Immutable", "Required"}

// ReadFacts finds the facts that make up a sentence or tag its beginning, as in "Optional. Immutable." or
// "[Output Only] The ...". A condition such as "Required if ..." is no fact.
func ReadFacts(prose string) Facts {
	var facts Facts
	opening := true
	for sentence := range strings.SplitSeq(prose, ".") {
		found, rest := sentenceFacts(sentence)
		if !opening {
			found &^= Required // further on, it is mostly about a part of the value
		}
		facts |= found
		opening = opening && !strings.Contains(rest, " ")
	}
	return facts
}

func sentenceFacts(sentence string) (facts Facts, rest string) {
	rest = strings.TrimSpace(sentence)
	for strings.HasPrefix(rest, "[") {
		var tags string
		tags, rest, _ = strings.Cut(rest[1:], "]")
		rest = strings.TrimSpace(rest)
		for tag := range strings.SplitSeq(tags, ",") {
			facts |= phraseFact(tag)
		}
	}
	label, after, _ := strings.Cut(rest, ":")
	if fact := phraseFact(label); fact != 0 {
		return facts | fact, after
	}
	return facts, rest
}

func phraseFact(phrase string) Facts {
	phrase = strings.TrimSpace(phrase)
	if len(phrase) > len("Output only") {
		return 0
	}
	switch strings.ToLower(strings.ReplaceAll(phrase, "\n", " ")) {
	case "output only", "output-only", "output_only", "read-only", "read only":
		return OutputOnly
	case "input only", "input-only", "input_only":
		return InputOnly
	case "immutable":
		return Immutable
	case "required":
		return Required
	}
	return 0
}

// String gives the shortest prose that ReadFacts reads back as f.
func (f Facts) String() string {
	var sentences []string
	for bit, phrase := range phrases {
		if f&(1<<bit) != 0 {
			sentences = append(sentences, phrase+".")
		}
	}
	return strings.Join(sentences, " ")
}

// Strip removes what only people or Google's client generators read. Of a field's prose, its facts stay.
func Strip(d *api.RestDescription) {
	d.Description, d.Auth, d.Icons, d.Etag = "", nil, nil, ""
	endpoints := d.Endpoints[:0]
	for _, endpoint := range d.Endpoints {
		if endpoint != nil {
			endpoint.Description = ""
			endpoints = append(endpoints, endpoint)
		}
	}
	d.Endpoints = endpoints
	stripSchemas(d.Parameters)
	stripSchemas(d.Schemas)
	stripResource(api.RestResource{Methods: d.Methods, Resources: d.Resources})
}

func stripResource(resource api.RestResource) {
	for name, method := range resource.Methods {
		method.Description, method.Scopes = "", nil
		stripSchemas(method.Parameters)
		resource.Methods[name] = method
	}
	for _, child := range resource.Resources {
		stripResource(child)
	}
}

func stripSchemas(schemas map[string]api.JsonSchema) {
	for name, schema := range schemas {
		stripSchema(&schema)
		schemas[name] = schema
	}
}

func stripSchema(schema *api.JsonSchema) {
	if schema == nil {
		return
	}
	facts := ReadFacts(schema.Description)
	if schema.ReadOnly = schema.ReadOnly || facts&OutputOnly != 0; schema.ReadOnly {
		facts &^= OutputOnly
	}
	schema.Description = facts.String()
	schema.EnumDescriptions, schema.EnumDeprecated = nil, nil
	stripSchemas(schema.Properties)
	stripSchema(schema.Items)
	stripSchema(schema.AdditionalProperties)
}
