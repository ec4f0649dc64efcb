package document

import (
	"bytes"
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
	return dumpInPieces(n, yamlPiece)
}

// yamlPiece is the Size of what is dumped at once. The library keeps 300 bytes for each key and value until a dump's end.
const yamlPiece = 32 << 10

func dump(n *Node) ([]byte, error) {
	return yaml.Dump(syntaxTree(n), yaml.WithIndent(2), yaml.WithCompactSeqIndent(), yaml.WithLineWidth(-1))
}

// dumpInPieces gives the same text as dump.
func dumpInPieces(n *Node, piece int) (text []byte, err error) {
	if !splits(n, piece) {
		return dump(n)
	}
	for _, item := range n.Items {
		if text, err = appendMember(text, item, piece, func(v *Node) *Node { return NewList(n.Position, []*Node{v}) }); err != nil {
			return nil, err
		}
	}
	for _, entry := range n.Entries {
		alone := func(v *Node) *Node { return NewMap(n.Position, []Entry{{Key: entry.Key, Value: v}}) }
		if text, err = appendMember(text, entry.Value, piece, alone); err != nil {
			return nil, err
		}
	}
	return text, nil
}

func splits(n *Node, piece int) bool { return n.Size() > piece && len(n.Items)+len(n.Entries) > 0 }

// appendMember adds one item of a list or entry of a map. Alone makes the list or map that has only that one.
func appendMember(text []byte, member *Node, piece int, alone func(*Node) *Node) ([]byte, error) {
	if !splits(member, piece) {
		whole, err := dump(alone(member))
		return append(text, whole...), err
	}
	head, err := dump(alone(NewList(member.Position, nil)))
	if err != nil {
		return nil, err
	}
	body, err := dumpInPieces(member, piece)
	head = bytes.TrimSuffix(head, []byte(" []\n"))
	// A value starts on the line of its dash, or of the colon that follows a long key. Under any other key, it has its own.
	lead, indent := " ", "  "
	if string(head) != "-" && !bytes.HasSuffix(head, []byte("\n:")) {
		if member.Shape == List {
			indent = ""
		}
		lead = "\n" + indent
	}
	text = append(text, head...)
	for line := range bytes.Lines(body) {
		if len(line) > len("\n") {
			text = append(text, lead...)
		}
		text = append(text, line...)
		lead = indent
	}
	return text, err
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
