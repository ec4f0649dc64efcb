package discover

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dm-gateway/gateway/internal/crud/iam"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/template"
)

// write puts the config into the report, with each resource after those that it follows.
func write(entries []*entry, project string, report *model.Discovery) error {
	var config strings.Builder
	fmt.Fprintf(&config, "# What exists in project %s. Apply it with --create-policy=ACQUIRE to take ownership.\n", project)
	if len(report.Unread) > 0 {
		config.WriteString("# Some of the project could not be read, so this may not be all.\n")
	}
	config.WriteString("resources:")
	if len(entries) == 0 {
		config.WriteString(" []\n")
	}
	report.Resources = []model.Discovered{}
	for _, e := range inOrder(entries) {
		omitted := state.PathTexts(e.omitted)
		report.Resources = append(report.Resources, model.Discovered{Name: e.name, Type: e.collection.Name(), FullName: e.Identity.String(), Omitted: omitted})
		text, err := document.MarshalYAML([]template.Resource{e.resource()})
		if err != nil {
			return fmt.Errorf("%s: %w", e.Identity, err)
		}
		config.WriteString("\n")
		for _, path := range omitted {
			fmt.Fprintf(&config, "# Left out, and kept as it is: %s\n", oneLine(path))
		}
		config.Write(text)
	}
	report.Config = config.String()
	return nil
}

// oneLine keeps a key that an API returned from ending the comment that it is in.
func oneLine(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}

func inOrder(entries []*entry) (ordered []*entry) {
	placed := map[*entry]bool{}
	var place func(*entry)
	place = func(e *entry) {
		if placed[e] {
			return
		}
		placed[e] = true
		for _, before := range e.follows {
			place(before)
		}
		ordered = append(ordered, e)
	}
	for _, e := range entries {
		place(e)
	}
	return ordered
}

func (e *entry) resource() template.Resource {
	r := template.Resource{Name: e.name, Type: e.collection.Name()}
	if properties := e.all(); len(properties) > 0 {
		r.Properties = properties
	}
	var names []string
	for _, other := range e.dependsOn {
		names = append(names, other.name)
	}
	if len(names) > 0 {
		r.Metadata = map[string]any{"dependsOn": names}
	}
	if len(e.grants) > 0 {
		r.AccessControl = map[string]any{"gcpIamPolicy": map[string]any{"bindings": grouped(e.grants)}}
	}
	return r
}

// A group is a binding as a config has it.
type group struct {
	Role      string         `json:"role"`
	Members   []string       `json:"members"`
	Condition *iam.Condition `json:"condition,omitempty"`
}

func grouped(bindings []iam.Binding) (groups []*group) {
	for _, b := range bindings {
		at := slices.IndexFunc(groups, func(g *group) bool { return g.Role == b.Role && sameCondition(g.Condition, b.Condition) })
		if at < 0 {
			at = len(groups)
			groups = append(groups, &group{Role: b.Role, Condition: b.Condition})
		}
		groups[at].Members = append(groups[at].Members, b.Member)
	}
	return groups
}

func sameCondition(a, b *iam.Condition) bool { return a == b || a != nil && b != nil && *a == *b }
