package transfer

import (
	"cmp"
	"os"
	"strings"

	"github.com/dm-gateway/gateway/internal/cli/render"
	"github.com/dm-gateway/gateway/internal/cli/tty"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/migrate"
)

func (im *importing) show(report *migrate.Report) error {
	im.WarnOf(report.Warnings)
	lines := im.reportLines(report)
	if report.Declaration == "" || im.WantsJSON() {
		if closing := abandonLines(report); closing != nil {
			lines = append(append(lines, nil), closing...)
		}
		return im.Answer(report, lines)
	}
	// Standard output has the YAML alone, so that it can be redirected.
	im.Stderr.Print(append(lines, nil, tty.Line{tty.Plain.Text("Add this to the config's resources:")}, nil)...)
	if out, isFile := im.Stdout.Out.(*os.File); isFile && tty.IsTerminal(out) {
		im.Stdout.Print(tty.Paragraph(nil, "", tty.Plain, report.Declaration)...)
	} else {
		im.Stdout.Write(report.Declaration) // a script's tabs and spaces are part of its value
	}
	return nil
}

func (im *importing) reportLines(report *migrate.Report) []tty.Line {
	var resources, leftOut, permissions []tty.Line
	var drift []model.Change
	for _, r := range report.Resources {
		remark := map[string]string{"action": "has run", "provider": "type provider"}[r.Kind]
		resources = append(resources, tty.Line{tty.Plain.Text(r.Name), tty.Faint.Text(cmp.Or(r.FullName, remark))})
		if len(r.Drift) > 0 {
			drift = append(drift, model.Change{Resource: r.Name, Type: r.Type, Fields: r.Drift})
		}
	}
	for _, w := range report.LeftOut {
		leftOut = append(leftOut, tty.Line{tty.Red.Text(w.Resource), tty.Plain.Text(w.Message)})
	}
	for _, p := range report.MissingPermissions {
		permissions = append(permissions, tty.Line{tty.Red.Text(p.Permission), tty.Plain.Textf("in %s", p.Project), tty.Faint.Textf("for %s", strings.Join(p.Resources, ", "))})
	}
	lines := []tty.Line{im.headline(report)}
	if !report.Repeated {
		lines = append(lines, tty.Table("  ", resources)...)
	}
	if len(report.Providers) > 0 {
		lines = append(lines, nil, tty.Line{tty.Bold.Text("Type providers: "), tty.Plain.Text(strings.Join(report.Providers, ", "))})
	}
	if shown := render.DriftLines(drift); len(shown) > 0 {
		lines = append(append(lines, nil, tty.Line{tty.Bold.Text("Changed outside, and kept as drift")}), shown[:len(shown)-1]...)
	}
	lines = append(lines, tty.Section("Not carried over", leftOut)...)
	return append(lines, tty.Section("Permissions that the gateway's account lacks", permissions)...)
}

func (im *importing) headline(report *migrate.Report) tty.Line {
	what, amount := report.Deployment, render.Count(len(report.Resources), "resource")
	switch {
	case report.Repeated && im.adopts():
		return tty.Line{tty.Plain.Textf("%s owns it already, as %s.", what, report.Resources[0].Name)}
	case report.Repeated:
		return tty.Line{tty.Plain.Textf("%s was imported before, and stays as it is.", what)}
	case report.DryRun && im.adopts():
		return tty.Line{tty.Bold.Textf("Would adopt into %s:", what)}
	case report.DryRun:
		return tty.Line{tty.Bold.Textf("Would import %s: ", what), tty.Plain.Text(amount + ".")}
	case im.adopts():
		return tty.Line{tty.Green.Textf("Adopted into %s:", what)}
	}
	return tty.Line{tty.Green.Textf("Imported %s: ", what), tty.Plain.Text(amount + ", none of them written to.")}
}

// abandonLines say how to finish moving deployments over.
func abandonLines(reports ...*migrate.Report) (lines []tty.Line) {
	whole := true
	for _, report := range reports {
		if report.Abandon != "" {
			lines = append(lines, tty.Line{tty.Cyan.Text("  " + report.Abandon)})
			whole = whole && len(report.LeftOut)+len(report.MissingPermissions) == 0
		}
	}
	if lines == nil {
		return nil
	}
	lead := []tty.Line{{tty.Plain.Text("To finish the move, check that gateway plan is empty, and then have Deployment Manager let go:")}, nil}
	lines = append(append(lead, lines...), nil,
		tty.Line{tty.Yellow.Text("Keep the variable in front: "), tty.Plain.Text("it sends the command to Google. Sent to the gateway, it would undo the import.")})
	if !whole {
		lines = append(lines, tty.Line{tty.Yellow.Text("First mend what is listed above, and import again: "), tty.Plain.Text("afterwards there is nothing left to import from.")})
	}
	return lines
}
