package inspect

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/dm-gateway/gateway/internal/cli/client"
	"github.com/dm-gateway/gateway/internal/cli/render"
	"github.com/dm-gateway/gateway/internal/cli/tty"
	"github.com/dm-gateway/gateway/internal/deployment/model"
)

// State is a deployment with what it holds.
type State struct {
	Deployment *model.Deployment     `json:"deployment"`
	Resources  []model.Resource      `json:"resources"`
	Outputs    []model.Output        `json:"outputs"`
	Manifests  []model.ManifestEntry `json:"manifests"`
}

// ReadState reads a deployment with its resources and outputs.
func ReadState(ctx context.Context, api *client.Client, name string) (*State, error) {
	d, err := api.Deployment(ctx, name)
	if err != nil {
		return nil, err
	}
	s := &State{Deployment: d, Outputs: []model.Output{}}
	var reads errgroup.Group
	reads.Go(func() (err error) {
		s.Resources, err = api.Resources(ctx, name)
		return err
	})
	if d.Manifest != "" {
		reads.Go(func() error {
			manifest, err := api.Manifest(ctx, name, d.Manifest)
			if err == nil {
				s.Outputs = append(s.Outputs, manifest.Outputs...)
			}
			return err
		})
	}
	return s, reads.Wait()
}

// URLs has, by resource, where each service answers.
func (s *State) URLs() map[string]string {
	urls := map[string]string{}
	for _, r := range s.Resources {
		if r.ServingURL != "" {
			urls[r.Name] = r.ServingURL
		}
	}
	return urls
}

// Results is what a deployment gives its user: the outputs and the services' URLs.
func (s *State) Results() []tty.Line {
	var outputs, services []tty.Line
	for _, output := range s.Outputs {
		text, isText := output.Value.(string)
		if !isText {
			text = render.Literal(output.Value)
		}
		outputs = append(outputs, tty.Line{tty.Plain.Text(output.Name), tty.Cyan.Text(text)})
	}
	urls := s.URLs()
	for _, name := range slices.Sorted(maps.Keys(urls)) {
		services = append(services, tty.Line{tty.Plain.Text(name), tty.Cyan.Text(urls[name])})
	}
	return append(tty.Section("Outputs", outputs), tty.Section("URLs", services)...)
}

func (s *State) facts() []tty.Line {
	d := s.Deployment
	labels := make([]string, len(d.Labels))
	for i, label := range d.Labels {
		labels[i] = label.Key + "=" + label.Value
	}
	return render.WithValues(append([]tty.Line{
		{tty.Faint.Text("Deployment"), tty.Bold.Text(d.Name)},
		{tty.Faint.Text("Project"), tty.Plain.Text(d.Project)},
		{tty.Faint.Text("State"), stateOf(d)},
		{tty.Faint.Text("Drift"), driftOf(d)},
		{tty.Faint.Text("Description"), tty.Plain.Text(d.Description)},
		{tty.Faint.Text("Labels"), tty.Plain.Text(strings.Join(labels, ", "))},
		{tty.Faint.Text("Created"), tty.Plain.Text(render.ClockTime(d.Created))},
		{tty.Faint.Text("Updated"), tty.Plain.Textf("%s by %s", render.ClockTime(d.Updated), d.Operation.User)},
		{tty.Faint.Text("Operation"), tty.Plain.Text(d.Operation.Name)},
	}, render.ProvenanceFacts(d.Operation.Provenance)...))
}

func (s *State) resourceRows() (rows []tty.Line) {
	for _, r := range s.Resources {
		var remark tty.Span
		switch {
		case r.Update != nil:
			remark = tty.Yellow.Text(stepInWords(r.Update))
		case r.Unfinished:
			remark = tty.Red.Text("its last change did not finish")
		case r.Acquired:
			remark = tty.Cyan.Text("acquired")
		}
		rows = append(rows, tty.Line{tty.Plain.Text(r.Name), tty.Faint.Text(r.Type), remark})
	}
	return rows
}

func stepInWords(step *model.Step) string {
	w := render.WordingOf(step.Action)
	switch {
	case step.State == model.Aborted && step.Started.IsZero():
		return w.Verb + " not started"
	case step.State == model.Aborted:
		return "stopped while " + w.Doing
	}
	return w.Verb + " " + render.InWords(step.State)
}

func (s *State) useRows(uses []model.OutputUse) (rows []tty.Line) {
	for _, use := range uses {
		other := use.Project + "/" + use.Deployment
		switch use.Project {
		case "":
			other = "(in another project)"
		case s.Deployment.Project:
			other = use.Deployment
		}
		row := tty.Line{tty.Plain.Text(other), tty.Faint.Text(use.Output)}
		if use.Stale {
			row = append(row, tty.Yellow.Text("stale"))
		}
		rows = append(rows, row)
	}
	return rows
}

func (s *State) manifestRows() (rows []tty.Line) {
	for _, m := range s.Manifests {
		p := m.Provenance
		who := p.Author
		if len(p.Approvals) > 0 {
			who += ", approved by " + render.Approvers(p.Approvals)
		}
		rows = append(rows, tty.Line{
			tty.Plain.Text(m.Name), tty.Faint.Text(render.ClockTime(m.Created)), s.roleOf(m),
			tty.Plain.Text(who), tty.Faint.Text(p.Commit[:min(len(p.Commit), shortCommit)]), tty.Plain.Text(render.FirstLine(p.Message)),
		})
	}
	return rows
}

func (s *State) roleOf(m model.ManifestEntry) tty.Span {
	switch {
	case m.Name == s.Deployment.Manifest:
		return tty.Green.Text("current")
	case m.Outcome == model.ManifestFailed:
		return tty.Red.Text(render.InWords(m.Outcome))
	case m.Name == s.Deployment.PendingManifest:
		return tty.Yellow.Text(cmp.Or(render.InWords(m.Outcome), "pending"))
	}
	return tty.Faint.Text(render.InWords(m.Outcome))
}
