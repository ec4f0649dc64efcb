package moves

import (
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/template/reference"
)

func (m *move) report() *model.MoveReport {
	report := &model.MoveReport{From: m.from.Name, To: m.request.To, DryRun: m.request.DryRun, Creates: m.to == nil, Broken: []model.BrokenReference{}}
	moving, staying := namesOf(m.moving), namesOf(m.staying)
	for _, r := range m.staying {
		report.Broken = append(report.Broken, referencesTo(moving, r, report.From)...)
	}
	for _, output := range m.layout.Outputs {
		references, _ := reference.Find(output.FinalValue) // malformed ones never worked
		for _, ref := range references {
			if moving[ref.Resource] {
				report.Broken = append(report.Broken, model.BrokenReference{Deployment: report.From, Path: "outputs." + output.Name, Reference: ref.Text})
			}
		}
	}
	for _, r := range m.moving {
		report.Resources = append(report.Resources, r.Imported())
		report.Broken = append(report.Broken, referencesTo(staying, r, report.To)...)
	}
	return report
}

func namesOf(records []*state.Record) map[string]bool {
	names := map[string]bool{}
	for _, r := range records {
		names[r.Name] = true
	}
	return names
}

// referencesTo lists how a record depends on the named others. A record keeps only the written form of its
// properties, so any other tie shows as a dependsOn.
func referencesTo(others map[string]bool, r *state.Record, deployment string) (broken []model.BrokenReference) {
	references, _ := reference.Find(map[string]any{"properties": r.Unresolved})
	referenced := map[string]bool{}
	for _, ref := range references {
		if others[ref.Resource] {
			referenced[ref.Resource] = true
			broken = append(broken, model.BrokenReference{Deployment: deployment, Resource: r.Name, Path: ref.At.String(), Reference: ref.Text})
		}
	}
	for _, name := range r.DependsOn {
		if others[name] && !referenced[name] {
			broken = append(broken, model.BrokenReference{Deployment: deployment, Resource: r.Name, Path: "dependsOn", Reference: name})
		}
	}
	return broken
}
