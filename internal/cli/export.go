package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/deployment/transfer"
)

func (p *program) exportCommand() *cobra.Command {
	var file string
	cmd := &cobra.Command{
		Use:     "export DEPLOYMENT",
		GroupID: groupDeploy,
		Short:   "Save a deployment's whole record to a file",
		Long: "Save a deployment's manifests, resources, claims and type providers to a file that gateway import --file reads into any state.\n" +
			"Values of $(secret.NAME) are not in it, but literal passwords are, so only you can read the file.",
		Example: `  gateway export shop --project my-project

  # Move it from SQLite to PostgreSQL
  gateway import --file shop.export.json --state postgres://gateway@db/gateway`,
	}
	p.takesDeployment(cmd)
	cmd.Flags().StringVarP(&file, "file", "f", "", "the `path` to write, or - for standard output (default DEPLOYMENT.export.json)")
	return p.connected(cmd, func(ctx context.Context, api *client, _ []string) error {
		archive, err := get[transfer.Archive](ctx, api, deploymentPath(p.deployment)+":export")
		if err != nil {
			return err
		}
		if archive.OmittedManifests > 0 {
			p.warn(fmt.Sprintf("there was no room for the oldest %s", count(archive.OmittedManifests, "manifest")))
		}
		if file == "-" {
			p.answered = true
			return p.stdout.printJSON(archive)
		}
		file = cmp.Or(file, p.deployment+".export.json")
		if err := saveArchive(file, archive); err != nil {
			return fmt.Errorf("cannot write %s: %w", file, err)
		}
		return p.answer(map[string]string{"file": file}, []line{{green.of("Exported %s ", p.deployment), plain.of("to %s.", file)}})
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
	if err := errors.Join((&screen{out: draft}).printJSON(archive), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), file)
}
