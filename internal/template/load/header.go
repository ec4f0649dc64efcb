package load

import (
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/template/reference"
	"github.com/dm-gateway/gateway/internal/value"
)

// Header is what a config says of its deployment. Any part may be empty.
type Header struct {
	Name, Project, Description string
	// Uses has the outputs that the config and its imports name in full. A template may put others together.
	Uses []reference.OutputName
}

// headerOf reads a config without expanding it.
func headerOf(config *document.Node, imports []template.Import) (Header, document.Problems) {
	var problems document.Problems
	text := func(key string) string {
		n := config.Get(key)
		text, ok := n.Text()
		if !n.IsNull() && (!ok || value.Is[bool](n.Scalar)) {
			problems = append(problems, document.ProblemAt(n.Position, "%s must be text, not %s", key, n.Describe())...)
		}
		return text
	}
	h := Header{Name: text("name"), Project: text("project"), Description: text("description")}
	if problems != nil {
		return h, problems
	}
	h.Uses = outputsNamedBy(config)
	for _, file := range imports {
		for line := range strings.Lines(file.Content) {
			if !strings.HasPrefix(strings.TrimSpace(line), "#") {
				h.Uses = append(h.Uses, reference.OutputsNamedIn(line)...)
			}
		}
	}
	return h, nil
}

func outputsNamedBy(n *document.Node) (names []reference.OutputName) {
	if text, _ := n.Text(); strings.Contains(text, document.OutputOpening) {
		return reference.OutputsNamedIn(text)
	}
	if n == nil {
		return nil
	}
	for _, entry := range n.Entries {
		names = append(names, outputsNamedBy(entry.Value)...)
	}
	for _, item := range n.Items {
		names = append(names, outputsNamedBy(item)...)
	}
	return names
}
