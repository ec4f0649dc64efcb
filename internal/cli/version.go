package cli

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/cli/session"
	"github.com/dm-gateway/gateway/internal/cli/tty"
)

// version is set by the linker in the Makefile and the Dockerfile. Without it, the Go tool's own stamp is used.
var version string

// build says what this binary was made from.
type build struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func currentBuild() build {
	b := build{Version: "(devel)", Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	if info, ok := debug.ReadBuildInfo(); ok {
		b.Version = cmp.Or(info.Main.Version, b.Version)
	}
	b.Version = cmp.Or(version, b.Version)
	return b
}

func versionCommand(p *session.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  session.Arguments(0, 0),
		RunE: func(*cobra.Command, []string) error {
			b := currentBuild()
			return p.Answer(b, []tty.Line{{tty.Plain.Textf("gateway %s (%s, %s)", b.Version, b.Go, b.Platform)}})
		},
	}
	p.OutputFlag(cmd)
	return cmd
}
