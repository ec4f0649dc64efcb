package cli

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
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

func (p *program) versionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  arguments(0, 0),
		RunE: func(*cobra.Command, []string) error {
			b := currentBuild()
			return p.answer(b, []line{{plain.of("gateway %s (%s, %s)", b.Version, b.Go, b.Platform)}})
		},
	}
	p.outputFlag(cmd)
	return cmd
}
