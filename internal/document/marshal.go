package document

import (
	"encoding/json"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"
)

// MarshalYAML writes anything that encoding/json can write as YAML that PyYAML reads back equal.
func MarshalYAML(v any) ([]byte, error) {
	n, err := FromValue(v)
	if err != nil {
		return nil, err
	}
	return yaml.Dump(syntaxTree(n), yaml.WithIndent(2), yaml.WithCompactSeqIndent(), yaml.WithLineWidth(-1))
}

func syntaxTree(n *Node) *yaml.Node {
	switch n.Shape {
	case List:
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range n.Items {
			list.Content = append(list.Content, syntaxTree(item))
		}
		return list
	case Map:
		mapping := &yaml.Node{Kind: yaml.MappingNode}
		for _, entry := range n.Entries {
			mapping.Content = append(mapping.Content, textSyntax(entry.Key), syntaxTree(entry.Value))
		}
		return mapping
	}
	text, _ := n.Text()
	switch v := n.Scalar.(type) {
	case string:
		return textSyntax(v)
	case nil:
		text = "null"
	case json.Number:
		if value, err := v.Float64(); err == nil && strings.ContainsAny(text, "eE") {
			text = formatFloat(value)
		}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: text}
}

func textSyntax(text string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	value, _ := plainScalar(text)
	switch {
	case strings.ContainsFunc(text, needsEscape), strings.TrimLeft(text, " \n") != text:
		n.Style = yaml.DoubleQuotedStyle
	case strings.Contains(text, "\n"):
		n.Style = yaml.LiteralStyle
	case value != text, text == "=", text == "<<", looksLikeDate(text):
		n.Style = yaml.SingleQuotedStyle
	}
	return n
}

func needsEscape(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }

func looksLikeDate(text string) bool {
	return startsLikeNumber(text) && len(text) >= len("2000-1-1") && text[4] == '-'
}
