package transfer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/cli/client"
	"github.com/dm-gateway/gateway/internal/cli/render"
	"github.com/dm-gateway/gateway/internal/cli/session"
	"github.com/dm-gateway/gateway/internal/cli/tty"
	"github.com/dm-gateway/gateway/internal/deployment/model"
)

// DiscoverCommand is gateway discover.
func DiscoverCommand(p *session.Session) *cobra.Command {
	var types []string
	cmd := &cobra.Command{
		Use:     "discover",
		GroupID: session.GroupInspect,
		Short:   "Print a config for what exists and no deployment owns",
		Long: "Search a project's enabled APIs, and print a config for the resources and grants that no deployment owns.\n" +
			"It only reads. What it could not read is listed on standard error.",
		Example: `  gateway discover --project my-project > found.yaml
  gateway apply found.yaml -d found --project my-project --create-policy=ACQUIRE

  gateway discover --type storage.v1.bucket --type gcp-types/run-v2:services`,
		Args: session.Arguments(0, 0),
	}
	cmd.Flags().StringSliceVar(&types, "type", nil, "look only for this `type`; may be repeated")
	return p.Connected(cmd, func(ctx context.Context, api *client.Client, _ []string) error {
		if cmd.Flags().Changed("type") && strings.Join(types, "") == "" {
			return session.Misuse(cmd, errors.New("--type is empty"))
		}
		meter := searchMeter{screen: p.Stderr, lastShown: time.Now()}
		found, err := api.Discover(ctx, types, meter.show)
		meter.erase()
		if err != nil {
			return err
		}
		if p.WantsJSON() {
			err = p.Answer(found, nil)
		} else {
			_, err = io.WriteString(p.Stdout.Out, found.Config)
		}
		p.Stderr.Print(discoveryLines(found)...)
		return err
	})
}

// searchMeter redraws one row on a terminal. In a pipe it prints a line now and then.
type searchMeter struct {
	screen    *tty.Screen
	lastShown time.Time
}

const pipedProgressEvery = 2 * time.Second

func (m *searchMeter) show(progress model.DiscoveryProgress) {
	row := tty.Line{tty.Faint.Textf("Searching: %d of %s read, %d found", progress.Done, render.Count(progress.Lists, "list"), progress.Found)}
	switch {
	case m.screen.Size != nil:
		m.screen.Write(eraseRow + m.screen.Render(row))
	case time.Since(m.lastShown) >= pipedProgressEvery:
		m.screen.Print(row)
		m.lastShown = time.Now()
	}
}

const eraseRow = "\r\x1b[K"

func (m *searchMeter) erase() {
	if m.screen.Size != nil {
		m.screen.Write(eraseRow)
	}
}

// unreadPerType keeps one missing permission from filling the screen.
const unreadPerType = 3

func discoveryLines(found *model.Discovery) []tty.Line {
	lines := []tty.Line{{
		tty.Green.Textf("Found %s ", render.Count(len(found.Resources), "resource")),
		tty.Plain.Textf("in a search of %s. Left out: %d that deployments own, and %d that Google or another resource made.",
			render.Count(found.Types, "type"), found.Owned, found.Automatic),
	}}
	if len(found.Unread) > 0 {
		lines = append(lines, tty.Line{tty.Yellow.Text("Could not be read, so the config may lack them:")})
	}
	shown := map[string]int{}
	for _, unread := range found.Unread {
		shown[unread.Type]++
		switch {
		case shown[unread.Type] <= unreadPerType:
			what := strings.TrimSpace(unread.Type + " " + unread.Place)
			lines = append(lines, tty.Paragraph(tty.Line{tty.Bold.Textf("  %s: ", what)}, "    ", tty.Plain, unread.Message)...)
		case shown[unread.Type] == unreadPerType+1:
			lines = append(lines, tty.Line{tty.Faint.Text(fmt.Sprintf("  … and more of %s; -o json lists them all", unread.Type))})
		}
	}
	return lines
}
