package load

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/template/reference"
)

// configFor writes the config that gcloud writes for --template: one instance, and an output for each of the schema's.
func configFor(file, propertiesFlag string, outputNames []string) (string, error) {
	properties, err := parseProperties(propertiesFlag)
	if err != nil {
		return "", err
	}
	name := strings.NewReplacer(".", "-", "_", "-").Replace(file)
	first, width := utf8.DecodeRuneInString(name)
	name = string(unicode.ToLower(first)) + name[width:]

	type listed struct {
		Name  string `json:"name,omitempty"`
		Path  string `json:"path,omitempty"`
		Value string `json:"value,omitempty"`
	}
	config := struct {
		Imports   []listed            `json:"imports"`
		Outputs   []listed            `json:"outputs,omitempty"`
		Resources []template.Resource `json:"resources"`
	}{Imports: []listed{{Path: file}}, Resources: []template.Resource{{Name: name, Type: file, Properties: properties}}}
	for _, output := range outputNames {
		config.Outputs = append(config.Outputs, listed{Name: output, Value: reference.Join(name, "."+output)})
	}
	text, err := document.MarshalYAML(config)
	return string(text), err
}

// parseProperties reads key:YAML and key=text pairs. It returns nil if there are none.
func parseProperties(flag string) (map[string]any, error) {
	if flag == "" {
		return nil, nil
	}
	properties := map[string]any{}
	for _, pair := range splitPairs(flag) {
		operator := strings.IndexAny(pair, ":=")
		if operator <= 0 {
			return nil, fmt.Errorf("expected key:value but found %q", pair)
		}
		key, text := strings.TrimSpace(pair[:operator]), pair[operator+1:]
		if pair[operator] == '=' {
			properties[key] = text
			continue
		}
		value, problems := document.ParseText(text, func(int, int) document.Position { return document.Position{File: key} })
		if problems != nil {
			return nil, problems
		}
		properties[key] = value.Value()
	}
	return properties, nil
}

// splitPairs splits at commas outside brackets and quotes or, after gcloud's prefix ^DELIMITER^, at that.
func splitPairs(flag string) (pairs []string) {
	if parts := strings.SplitN(flag, "^", 3); len(parts) == 3 && parts[0] == "" && parts[1] != "" {
		return strings.Split(parts[2], parts[1])
	}
	var quote byte
	start, depth := 0, 0
	for i := range len(flag) {
		switch c := flag[i]; {
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case (c == '"' || c == '\'') && i > 0 && strings.IndexByte(":,[{ ", flag[i-1]) >= 0:
			quote = c
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		case c == ',' && depth <= 0:
			pairs, start = append(pairs, flag[start:i]), i+1
		}
	}
	if start < len(flag) {
		pairs = append(pairs, flag[start:])
	}
	return pairs
}
