package cli

import (
	"cmp"
	"os"
	"strings"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/migrate"
)

func (im *importing) show(report *migrate.Report) error {
	im.warnOf(report.Warnings)
	lines := im.reportLines(report)
	if report.Declaration == "" || im.wantsJSON() {
		if closing := abandonLines(report); closing != nil {
			lines = append(append(lines, nil), closing...)
		}
		return im.answer(report, lines)
	}
	// Standard output has the YAML alone, so that it can be redirected.
	im.stderr.print(append(lines, nil, line{{plain, "Add this to the config's resources:"}}, nil)...)
	if out, isFile := im.stdout.out.(*os.File); isFile && isTerminal(out) {
		im.stdout.print(paragraph(nil, "", plain, report.Declaration)...)
	} else {
		im.stdout.write(report.Declaration) // a script's tabs and spaces are part of its value
	}
	return nil
}

func (im *importing) reportLines(report *migrate.Report) []line {
	var resources, leftOut, permissions []line
	var drift []model.Change
	for _, r := range report.Resources {
		remark := map[string]string{"action": "has run", "provider": "type provider"}[r.Kind]
		resources = append(resources, line{{plain, r.Name}, {faint, cmp.Or(r.FullName, remark)}})
		if len(r.Drift) > 0 {
			drift = append(drift, model.Change{Resource: r.Name, Type: r.Type, Fields: r.Drift})
		}
	}
	for _, w := range report.LeftOut {
		leftOut = append(leftOut, line{{red, w.Resource}, {plain, w.Message}})
	}
	for _, p := range report.MissingPermissions {
		permissions = append(permissions, line{{red, p.Permission}, plain.of("in %s", p.Project), faint.of("for %s", strings.Join(p.Resources, ", "))})
	}
	lines := []line{im.headline(report)}
	if !report.Repeated {
		lines = append(lines, table("  ", resources)...)
	}
	if len(report.Providers) > 0 {
		lines = append(lines, nil, line{{bold, "Type providers: "}, {plain, strings.Join(report.Providers, ", ")}})
	}
	if shown := driftLines(drift); len(shown) > 0 {
		lines = append(append(lines, nil, line{{bold, "Changed outside, and kept as drift"}}), shown[:len(shown)-1]...)
	}
	lines = append(lines, section("Not carried over", leftOut)...)
	return append(lines, section("Permissions that the gateway's account lacks", permissions)...)
}

func (im *importing) headline(report *migrate.Report) line {
	what, amount := report.Deployment, count(len(report.Resources), "resource")
	switch {
	case report.Repeated && im.adopts():
		return line{plain.of("%s owns it already, as %s.", what, report.Resources[0].Name)}
	case report.Repeated:
		return line{plain.of("%s was imported before, and stays as it is.", what)}
	case report.DryRun && im.adopts():
		return line{bold.of("Would adopt into %s:", what)}
	case report.DryRun:
		return line{bold.of("Would import %s: ", what), {plain, amount + "."}}
	case im.adopts():
		return line{green.of("Adopted into %s:", what)}
	}
	return line{green.of("Imported %s: ", what), {plain, amount + ", none of them written to."}}
}

// abandonLines say how to finish moving deployments over.
func abandonLines(reports ...*migrate.Report) (lines []line) {
	whole := true
	for _, report := range reports {
		if report.Abandon != "" {
			lines = append(lines, line{{cyan, "  " + report.Abandon}})
			whole = whole && len(report.LeftOut)+len(report.MissingPermissions) == 0
		}
	}
	if lines == nil {
		return nil
	}
	lead := []line{{{plain, "To finish the move, check that gateway plan is empty, and then have Deployment Manager let go:"}}, nil}
	lines = append(append(lead, lines...), nil,
		line{{yellow, "Keep the variable in front: "}, {plain, "it sends the command to Google. Sent to the gateway, it would undo the import."}})
	if !whole {
		lines = append(lines, line{{yellow, "First mend what is listed above, and import again: "}, {plain, "afterwards there is nothing left to import from."}})
	}
	return lines
}
