package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/cli/client"
	"github.com/dm-gateway/gateway/internal/cli/session"
	"github.com/dm-gateway/gateway/internal/cli/tty"
	"github.com/dm-gateway/gateway/internal/doctor"
)

// ErrUnfit ends a doctor that has found and printed what is missing.
var ErrUnfit = errors.New("a check failed")

// DoctorCommand is gateway doctor.
func DoctorCommand(p *session.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say what is missing, and how to get it",
		Long: `Check Python, the confinement of templates, credentials, the state and the settings. Nothing is changed.
It takes the flags and variables of serve. With a server, it checks that the server answers and accepts you.
The exit code is 2 if a check fails.`,
		Example: `  gateway doctor --sandbox
  gateway doctor --state postgres://gateway@db/gateway --access access.yaml
  gateway doctor --server https://gateway.example.com --project shop-prod`,
		Args: session.Arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := examine(p, cmd)
			if err := cmp.Or(cmd.Context().Err(), err); err != nil {
				return err
			}
			if err := p.Answer(report, findingLines(report.Findings)); err != nil || report.OK {
				return err
			}
			return ErrUnfit
		},
	}
	p.ProjectFlag(cmd)
	p.OutputFlag(cmd)
	cmd.Flags().StringVar(&p.Server, "server", "", "check the gateway at this `URL` instead of this machine ($GATEWAY_SERVER)")
	cmd.Flags().AddFlagSet(p.Installation.Flags())
	return cmd
}

func examine(p *session.Session, cmd *cobra.Command) (doctor.Report, error) {
	server, err := p.ChooseServer(p.Installation)
	if err != nil {
		return doctor.Report{}, session.Misuse(cmd, err)
	}
	if server == "" {
		return p.Installation.Examine(cmd.Context())
	}
	api, err := client.Dial(server, "")
	if err != nil {
		return doctor.Report{}, err
	}
	const checkAddress = "Check the URL in --server or GATEWAY_SERVER, and that the gateway is running there."
	check := func(ctx context.Context) doctor.Finding {
		welcome, err := greet(ctx, api, p.NamedProject())
		if err != nil {
			return doctor.Finding{Status: doctor.Failed, Message: err.Error(), Hint: cmp.Or(client.FaultsOf(err)[0].Hint, checkAddress)}
		}
		return doctor.Finding{Status: doctor.OK, Message: welcome}
	}
	return doctor.Examine(cmd.Context(), []doctor.Check{{Name: "server", Run: check, IfSilent: checkAddress}}), nil
}

// greet asks a server who the caller is and, if a project is named, whether they may read it.
func greet(ctx context.Context, api *client.Client, project string) (string, error) {
	caller, err := client.Call[struct{ Name string }](ctx, api, http.MethodGet, "/whoami", nil)
	if err != nil {
		return "", err
	}
	if caller.Name == "" {
		return "", fmt.Errorf("%s does not answer as a gateway does", api.Base)
	}
	welcome := fmt.Sprintf("%s accepts you as %s", api.Base, caller.Name)
	if project == "" {
		return welcome, nil
	}
	api.Project = project
	// Every viewer may list providers, also on a server that keeps no deployments.
	_, err = client.Call[struct{}](ctx, api, http.MethodGet, "/providers", nil)
	if client.HasStatus(err, http.StatusForbidden) {
		return "", client.WithHint(err, "Ask the gateway's operator for a role in %s.", project)
	}
	return welcome + ", with a role in " + project, err
}

var statusStyles = map[doctor.Status]tty.Style{doctor.OK: tty.Green, doctor.Warning: tty.Yellow, doctor.Failed: tty.Alarm, doctor.Skipped: tty.Faint}

func findingLines(findings []doctor.Finding) (lines []tty.Line) {
	const statusColumns, checkColumns = 9, 13
	indent := fmt.Sprintf("%*s", statusColumns+checkColumns, "")
	for _, finding := range findings {
		lead := tty.Line{
			tty.Padded(statusStyles[finding.Status].Text(string(finding.Status)), statusColumns),
			tty.Padded(tty.Bold.Text(finding.Check), checkColumns),
		}
		lines = append(lines, tty.Paragraph(lead, indent, tty.Plain, finding.Message)...)
		if finding.Hint != "" {
			lines = append(lines, tty.Paragraph(tty.Line{tty.Plain.Text(indent)}, indent, tty.Cyan, finding.Hint)...)
		}
	}
	return lines
}
