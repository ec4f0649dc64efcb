package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/doctor"
)

// errUnfit ends a doctor that has found and printed what is missing.
var errUnfit = errors.New("a check failed")

// Installation is the gateway that serve, or a command with no server, would run on this machine.
type Installation interface {
	Settings
	// Examine checks what it needs, and changes nothing.
	Examine(context.Context) (doctor.Report, error)
}

func (p *program) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say what is missing, and how to get it",
		Long: `Check Python, the confinement of templates, credentials, the state and the settings. Nothing is changed.
It takes the flags and variables of serve. With a server, it checks that the server answers and accepts you.
The exit code is 2 if a check fails.`,
		Example: `  gateway doctor --sandbox
  gateway doctor --state postgres://gateway@db/gateway --access access.yaml
  gateway doctor --server https://gateway.example.com --project shop-prod`,
		Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := p.examine(cmd)
			if err := cmp.Or(cmd.Context().Err(), err); err != nil {
				return err
			}
			if err := p.answer(report, findingLines(report.Findings)); err != nil || report.OK {
				return err
			}
			return errUnfit
		},
	}
	p.projectFlag(cmd)
	p.outputFlag(cmd)
	cmd.Flags().StringVar(&p.server, "server", "", "check the gateway at this `URL` instead of this machine ($GATEWAY_SERVER)")
	cmd.Flags().AddFlagSet(p.installation.Flags())
	return cmd
}

func (p *program) examine(cmd *cobra.Command) (doctor.Report, error) {
	server, err := p.chooseServer(p.installation)
	if err != nil {
		return doctor.Report{}, misuse(cmd, err)
	}
	if server == "" {
		return p.installation.Examine(cmd.Context())
	}
	api, err := dial(server, "")
	if err != nil {
		return doctor.Report{}, err
	}
	const checkAddress = "Check the URL in --server or GATEWAY_SERVER, and that the gateway is running there."
	check := func(ctx context.Context) doctor.Finding {
		welcome, err := greet(ctx, api, p.namedProject())
		if err != nil {
			return doctor.Finding{Status: doctor.Failed, Message: err.Error(), Hint: cmp.Or(faultsOf(err)[0].Hint, checkAddress)}
		}
		return doctor.Finding{Status: doctor.OK, Message: welcome}
	}
	return doctor.Examine(cmd.Context(), []doctor.Check{{Name: "server", Run: check, IfSilent: checkAddress}}), nil
}

// greet asks a server who the caller is and, if a project is named, whether they may read it.
func greet(ctx context.Context, api *client, project string) (string, error) {
	caller, err := call[struct{ Name string }](ctx, api, http.MethodGet, "/whoami", nil)
	if err != nil {
		return "", err
	}
	if caller.Name == "" {
		return "", fmt.Errorf("%s does not answer as a gateway does", api.base)
	}
	welcome := fmt.Sprintf("%s accepts you as %s", api.base, caller.Name)
	if project == "" {
		return welcome, nil
	}
	api.project = project
	// Every viewer may list providers, also on a server that keeps no deployments.
	_, err = call[struct{}](ctx, api, http.MethodGet, "/providers", nil)
	if hasStatus(err, http.StatusForbidden) {
		return "", withHint(err, "Ask the gateway's operator for a role in %s.", project)
	}
	return welcome + ", with a role in " + project, err
}

var statusStyles = map[doctor.Status]style{doctor.OK: green, doctor.Warning: yellow, doctor.Failed: alarm, doctor.Skipped: faint}

func findingLines(findings []doctor.Finding) (lines []line) {
	const statusColumns, checkColumns = 9, 13
	indent := fmt.Sprintf("%*s", statusColumns+checkColumns, "")
	for _, finding := range findings {
		lead := line{
			padded(span{statusStyles[finding.Status], string(finding.Status)}, statusColumns),
			padded(span{bold, finding.Check}, checkColumns),
		}
		lines = append(lines, paragraph(lead, indent, plain, finding.Message)...)
		if finding.Hint != "" {
			lines = append(lines, paragraph(line{{plain, indent}}, indent, cyan, finding.Hint)...)
		}
	}
	return lines
}
