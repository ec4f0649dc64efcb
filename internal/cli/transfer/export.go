package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/cli/client"
	"github.com/dm-gateway/gateway/internal/cli/render"
	"github.com/dm-gateway/gateway/internal/cli/session"
	"github.com/dm-gateway/gateway/internal/cli/tty"
	"github.com/dm-gateway/gateway/internal/deployment/transfer"
)

// ExportCommand is gateway export.
func ExportCommand(p *session.Session) *cobra.Command {
	var file string
	cmd := &cobra.Command{
		Use:     "export DEPLOYMENT",
		GroupID: session.GroupDeploy,
		Short:   "Save a deployment's whole record to a file",
		Long: "Save a deployment's manifests, resources, claims and type providers to a file that gateway import --file reads into any state.\n" +
			"Values of $(secret.NAME) are not in it, but literal passwords are, so only you can read the file.",
		Example: `  gateway export shop --project my-project

  # Move it from SQLite to PostgreSQL
  gateway import --file shop.export.json --state postgres://gateway@db/gateway`,
	}
	p.TakesDeployment(cmd)
	cmd.Flags().StringVarP(&file, "file", "f", "", "the `path` to write, or - for standard output (default DEPLOYMENT.export.json)")
	return p.Connected(cmd, func(ctx context.Context, api *client.Client, _ []string) error {
		archive, err := client.Get[transfer.Archive](ctx, api, client.DeploymentPath(p.Deployment)+":export")
		if err != nil {
			return err
		}
		if archive.OmittedManifests > 0 {
			p.Warn(fmt.Sprintf("there was no room for the oldest %s", render.Count(archive.OmittedManifests, "manifest")))
		}
		if file == "-" {
			p.Answered = true
			return p.Stdout.PrintJSON(archive)
		}
		file = cmp.Or(file, p.Deployment+".export.json")
		if err := saveArchive(file, archive); err != nil {
			return fmt.Errorf("cannot write %s: %w", file, err)
		}
		return p.Answer(map[string]string{"file": file}, []tty.Line{{tty.Green.Textf("Exported %s ", p.Deployment), tty.Plain.Textf("to %s.", file)}})
	})
}

// saveArchive replaces the file only by a whole new one, of mode 0600.
func saveArchive(file string, archive *transfer.Archive) error {
	if info, err := os.Lstat(file); err == nil && !info.Mode().IsRegular() {
		return errors.New("it is not a plain file; --file - writes to standard output")
	}
	draft, err := os.CreateTemp(filepath.Dir(file), ".export-*")
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		return failure.Err
	} else if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join((&tty.Screen{Out: draft}).PrintJSON(archive), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), file)
}
