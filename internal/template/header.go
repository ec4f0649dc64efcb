package template

import (
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/template/reference"
)

// headerKeys are the keys with which a config says which deployment it is.
var headerKeys = []string{"name", "project", "description"}

// Header is what a config says of its deployment. Any part may be empty.
type Header struct {
	Name, Project, Description string
	// Uses has the outputs that the config and its imports name in full. A template may put others together.
	Uses []reference.OutputName
}

// headerOf reads a config without expanding it.
func headerOf(config *document.Node, imports []Import) (Header, document.Problems) {
	var problems document.Problems
	text := func(key string) string {
		n := config.Get(key)
		text, ok := n.Text()
		if !n.IsNull() && (!ok || isBoolean(n)) {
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
	if text, _ := n.Text(); strings.Contains(text, reference.OutputOpening) {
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

// checkHeader warns a client that does not read the header, such as gcloud, of a config that was meant for another deployment.
func (x *expansion) checkHeader(config *document.Node) {
	for _, given := range []struct{ key, actual string }{{"name", x.env.Deployment}, {"project", x.env.Project}} {
		if written, ok := config.Get(given.key).Text(); ok && written != given.actual {
			x.warnings.addf(config.Get(given.key).Position, "the config's %s, %q, is ignored: this deployment's is %q", given.key, written, given.actual)
		}
	}
}
