// Package note says why a change is made, and from which commit.
package note

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/deployment/model"
)

// MessageFlag adds --message.
func MessageFlag(cmd *cobra.Command, note *model.Note) {
	cmd.Flags().StringVarP(&note.Message, "message", "m", "", "`text` that says why, recorded with the change")
}

// Annotate adds the commit and the CI run's link, where it finds them. The config is a file's path, or "".
func Annotate(ctx context.Context, note model.Note, config string) model.Note {
	found := model.Note{
		Commit: cmp.Or(commitOf(ctx, config), os.Getenv("GITHUB_SHA"), os.Getenv("CI_COMMIT_SHA"), os.Getenv("COMMIT_SHA")),
		Link:   cmp.Or(githubRun(), os.Getenv("CI_JOB_URL"), os.Getenv("BUILD_URL")),
	}
	if found.Validate() != nil {
		return note // variables of these names may mean something else here
	}
	return note.Or(found)
}

// commitOf returns the commit of the repository that has the config, with "-dirty" if tracked files differ from it.
func commitOf(ctx context.Context, config string) string {
	if config == "" {
		return ""
	}
	git := exec.CommandContext(ctx, "git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*")
	git.Dir = filepath.Dir(config)
	out, err := git.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}

func githubRun() string {
	run := os.Getenv("GITHUB_RUN_ID")
	if run == "" {
		return ""
	}
	return cmp.Or(os.Getenv("GITHUB_SERVER_URL"), "https://github.com") + "/" + os.Getenv("GITHUB_REPOSITORY") + "/actions/runs/" + run
}
