package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/deployment/model"
)

const (
	describedManifests = 10
	shortCommit        = 12
)

func (p *program) describeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "describe DEPLOYMENT",
		GroupID: groupInspect,
		Short:   "Show a deployment's resources, outputs and manifests",
		Example: `  gateway describe shop --project my-project
  gateway describe shop --output json | jq .outputs`,
	}
	p.takesDeployment(cmd)
	return p.connected(cmd, func(ctx context.Context, api *client, _ []string) error {
		s, err := readState(ctx, api, p.deployment)
		if err != nil {
			return err
		}
		err = each(ctx, api, deploymentPath(p.deployment)+"/manifests", "manifests", func(m model.ManifestEntry) bool {
			s.Manifests = append(s.Manifests, m)
			return len(s.Manifests) < describedManifests
		})
		if err != nil {
			return err
		}
		lines := slices.Concat(table("", s.facts()), section("Resources", s.resourceRows()), s.results(),
			section("Uses", s.useRows(s.Deployment.Uses)), section("Used by", s.useRows(s.Deployment.UsedBy)), section("Latest manifests", s.manifestRows()))
		if cause := s.Deployment.Cause; cause != nil && len(cause.Errors) > 0 {
			lines = append(append(lines, nil), faultLines(cause.Errors)...)
		}
		return p.answer(s, lines)
	})
}

// state is a deployment with what it holds.
type state struct {
	Deployment *model.Deployment     `json:"deployment"`
	Resources  []model.Resource      `json:"resources"`
	Outputs    []model.Output        `json:"outputs"`
	Manifests  []model.ManifestEntry `json:"manifests"`
}

func readState(ctx context.Context, api *client, name string) (*state, error) {
	d, err := api.deployment(ctx, name)
	if err != nil {
		return nil, err
	}
	s := &state{Deployment: d, Outputs: []model.Output{}}
	if s.Resources, err = api.resources(ctx, name); err != nil || d.Manifest == "" {
		return s, err
	}
	manifest, err := api.manifest(ctx, name, d.Manifest)
	if err != nil {
		return nil, err
	}
	s.Outputs = append(s.Outputs, manifest.Outputs...)
	return s, nil
}

func (s *state) urls() map[string]string {
	urls := map[string]string{}
	for _, r := range s.Resources {
		if r.ServingURL != "" {
			urls[r.Name] = r.ServingURL
		}
	}
	return urls
}

// results is what a deployment gives its user: the outputs and the services' URLs.
func (s *state) results() []line {
	var outputs, services []line
	for _, output := range s.Outputs {
		text, isText := output.Value.(string)
		if !isText {
			text = literal(output.Value)
		}
		outputs = append(outputs, line{{plain, output.Name}, {cyan, text}})
	}
	urls := s.urls()
	for _, name := range slices.Sorted(maps.Keys(urls)) {
		services = append(services, line{{plain, name}, {cyan, urls[name]}})
	}
	return append(section("Outputs", outputs), section("URLs", services)...)
}

func (s *state) facts() []line {
	d := s.Deployment
	labels := make([]string, len(d.Labels))
	for i, label := range d.Labels {
		labels[i] = label.Key + "=" + label.Value
	}
	return withValues(append([]line{
		{{faint, "Deployment"}, {bold, d.Name}},
		{{faint, "Project"}, {plain, d.Project}},
		{{faint, "State"}, stateOf(d)},
		{{faint, "Drift"}, driftOf(d)},
		{{faint, "Description"}, {plain, d.Description}},
		{{faint, "Labels"}, {plain, strings.Join(labels, ", ")}},
		{{faint, "Created"}, {plain, clockTime(d.Created)}},
		{{faint, "Updated"}, plain.of("%s by %s", clockTime(d.Updated), d.Operation.User)},
		{{faint, "Operation"}, {plain, d.Operation.Name}},
	}, provenanceFacts(d.Operation.Provenance)...))
}

// withValues leaves out the facts that have a name and nothing else.
func withValues(facts []line) []line {
	return slices.DeleteFunc(facts, func(fact line) bool { return fact[1].text == "" })
}

func (s *state) resourceRows() (rows []line) {
	for _, r := range s.Resources {
		var remark span
		switch {
		case r.Update != nil:
			remark = span{yellow, stepInWords(r.Update)}
		case r.Unfinished:
			remark = span{red, "its last change did not finish"}
		case r.Acquired:
			remark = span{cyan, "acquired"}
		}
		rows = append(rows, line{{plain, r.Name}, {faint, r.Type}, remark})
	}
	return rows
}

func stepInWords(step *model.Step) string {
	w := wordingOf(step.Action)
	switch {
	case step.State == model.Aborted && step.Started.IsZero():
		return w.verb + " not started"
	case step.State == model.Aborted:
		return "stopped while " + w.doing
	}
	return w.verb + " " + inWords(step.State)
}

func (s *state) useRows(uses []model.OutputUse) (rows []line) {
	for _, use := range uses {
		other := use.Project + "/" + use.Deployment
		switch use.Project {
		case "":
			other = "(in another project)"
		case s.Deployment.Project:
			other = use.Deployment
		}
		row := line{{plain, other}, {faint, use.Output}}
		if use.Stale {
			row = append(row, span{yellow, "stale"})
		}
		rows = append(rows, row)
	}
	return rows
}

func (s *state) manifestRows() (rows []line) {
	for _, m := range s.Manifests {
		p := m.Provenance
		who := p.Author
		if len(p.Approvals) > 0 {
			who += ", approved by " + approvers(p.Approvals)
		}
		rows = append(rows, line{
			{plain, m.Name}, {faint, clockTime(m.Created)}, s.roleOf(m),
			{plain, who}, {faint, p.Commit[:min(len(p.Commit), shortCommit)]}, {plain, firstLine(p.Message)},
		})
	}
	return rows
}

func (s *state) roleOf(m model.ManifestEntry) span {
	switch {
	case m.Name == s.Deployment.Manifest:
		return span{green, "current"}
	case m.Outcome == model.ManifestFailed:
		return span{red, inWords(m.Outcome)}
	case m.Name == s.Deployment.PendingManifest:
		return span{yellow, cmp.Or(inWords(m.Outcome), "pending")}
	}
	return span{faint, inWords(m.Outcome)}
}
