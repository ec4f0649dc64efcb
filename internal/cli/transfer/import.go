// Package transfer has the commands that bring resources into a deployment, or take them out.
package transfer

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/cli/client"
	"github.com/dm-gateway/gateway/internal/cli/render"
	"github.com/dm-gateway/gateway/internal/cli/session"
	"github.com/dm-gateway/gateway/internal/cli/tty"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/transfer"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/migrate"
)

// importing is one run of the import command.
type importing struct {
	*session.Session
	all, dryRun bool
	file        string
	archive     *transfer.Archive
	adoption    model.Adoption
}

// ImportCommand is gateway import.
func ImportCommand(p *session.Session) *cobra.Command {
	im := &importing{Session: p}
	cmd := &cobra.Command{
		Use:     "import [DEPLOYMENT]",
		GroupID: session.GroupDeploy,
		Short:   "Take over from Deployment Manager, adopt a resource, or restore an export",
		Long: "Take ownership of what exists already, with no write to any resource: deployments of Google's Deployment Manager,\n" +
			"a single resource (--type and --id), or a deployment from gateway export (--file).",
		Example: `  # See what moving every deployment over would do, and then move one
  gateway import --all --project my-project --dry-run
  gateway import shop --project my-project

  # Adopt a resource, and print the YAML that declares it
  gateway import shop --type gcp-types/run-v2:projects.locations.services --id web --location europe-west1

  # Restore an export
  gateway import --file shop.export.json`,
	}
	p.TakesDeployment(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&im.all, "all", false, "import all of the project's deployments and type providers")
	flags.BoolVar(&im.dryRun, "dry-run", false, "report what would be imported, and store nothing")
	flags.StringVarP(&im.file, "file", "f", "", "restore the export at this `path`, or - for standard input")
	flags.StringVar(&im.adoption.Type, "type", "", "adopt one resource of this `type`")
	flags.StringVar(&im.adoption.ID, "id", "", "the resource's `id`, full name or URL")
	flags.StringVar(&im.adoption.Location, "location", "", "the resource's `region` or zone")
	flags.StringVar(&im.adoption.Parent, "parent", "", "the `name` of the resource's parent")
	flags.StringVar(&im.adoption.Name, "name", "", "what the config is to call the resource (default its id)")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := im.checkFlags(); err != nil {
			return session.Misuse(cmd, err)
		}
		return im.loadArchive()
	}
	return p.Connected(cmd, func(ctx context.Context, api *client.Client, _ []string) error {
		if im.all {
			return im.importAll(ctx, api)
		}
		report, err := im.importOne(ctx, api)
		if err != nil {
			return err
		}
		return im.show(report)
	})
}

func (im *importing) adopts() bool { return im.adoption != model.Adoption{} }

func (im *importing) checkFlags() error {
	switch {
	case im.all && (im.Deployment != "" || im.file != "" || im.adopts()):
		return errors.New("--all takes no deployment, file or resource")
	case im.file != "" && im.adopts():
		return errors.New("give an export with --file, or a resource with --type and --id, not both")
	case im.adopts() && (im.adoption.Type == "" || im.adoption.ID == "" || im.Deployment == ""):
		return errors.New("to adopt a resource, name the deployment and give --type and --id")
	case !im.all && im.file == "" && im.Deployment == "":
		return errors.New("name a deployment, or give --all or --file")
	}
	return nil
}

// loadArchive reads the export, which names the project and deployment unless flags do.
func (im *importing) loadArchive() (err error) {
	source := im.Stdin
	if im.file == "" {
		return nil
	} else if im.file != "-" {
		if source, err = os.Open(im.file); err != nil {
			return err
		}
		defer source.Close()
	}
	limits := transfer.Largest
	limits.Size *= 4 // the file is indented, and is sent without that
	data, err := io.ReadAll(io.LimitReader(source, int64(limits.Size)+1))
	if err != nil {
		return err
	}
	if im.archive, err = transfer.ParseArchive(data, limits); err != nil {
		return fmt.Errorf("%s: %w", im.file, err)
	}
	if im.Project == "" {
		im.Project = im.archive.Project
	}
	if im.Deployment == "" {
		im.Deployment = im.archive.Name
	}
	return nil
}

func (im *importing) path(name, verb string) string {
	return fmt.Sprintf("%s:%s?dryRun=%t", client.DeploymentPath(name), verb, im.dryRun)
}

func (im *importing) importOne(ctx context.Context, api *client.Client) (*migrate.Report, error) {
	switch {
	case im.archive != nil:
		return im.restore(ctx, api)
	case im.adopts():
		return client.Call[migrate.Report](ctx, api, http.MethodPost, im.path(im.Deployment, "adopt"), im.adoption)
	}
	return client.Call[migrate.Report](ctx, api, http.MethodPost, im.path(im.Deployment, "import"), migrate.Request{})
}

func (im *importing) restore(ctx context.Context, api *client.Client) (*migrate.Report, error) {
	var body bytes.Buffer
	packer := gzip.NewWriter(&body)
	encoder := json.NewEncoder(packer)
	encoder.SetEscapeHTML(false)
	if err := errors.Join(encoder.Encode(im.archive), packer.Close()); err != nil {
		return nil, err
	}
	answer, err := api.PostGzipped(ctx, im.path(im.Deployment, "restore"), body.Bytes())
	if err != nil {
		return nil, err
	}
	report := new(migrate.Report)
	return report, document.DecodeJSON(answer, report)
}

// importAll carries on past a deployment that fails.
func (im *importing) importAll(ctx context.Context, api *client.Client) error {
	names, err := client.All[string](ctx, api, "/importable", "deployments")
	if err != nil {
		return err
	}
	result := struct {
		Imported []*migrate.Report       `json:"imported"`
		Failed   map[string]model.Faults `json:"failed,omitempty"`
	}{[]*migrate.Report{}, map[string]model.Faults{}}
	for i, name := range names {
		// Unused providers come last, after any deployment that declares one of them.
		report, err := client.Call[migrate.Report](ctx, api, http.MethodPost, im.path(name, "import"), migrate.Request{AllProviders: i == len(names)-1})
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			result.Failed[name] = client.FaultsOf(err)
			im.Stderr.Print(append([]tty.Line{{tty.Alarm.Textf("Cannot import %s.", name)}}, append(render.FaultLines(client.FaultsOf(err)), nil)...)...)
			continue
		}
		result.Imported = append(result.Imported, report)
		im.WarnOf(report.Warnings)
		im.Narration().Print(append(im.reportLines(report), nil)...)
	}
	closing := abandonLines(result.Imported...)
	if len(names) == 0 {
		closing = []tty.Line{{tty.Plain.Textf("Deployment Manager has no deployment in project %s.", api.Project)}}
	}
	if err := im.Answer(result, closing); err != nil || len(result.Failed) == 0 {
		return err
	}
	return client.WithHint(fmt.Errorf("%d of %s failed", len(result.Failed), render.Count(len(names), "deployment")), "Mend the causes and run the command again.")
}
