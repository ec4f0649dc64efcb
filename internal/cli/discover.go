package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/upstream"
)

func (p *program) discoverCommand() *cobra.Command {
	var types []string
	cmd := &cobra.Command{
		Use:     "discover",
		GroupID: groupInspect,
		Short:   "Print a config for what exists and no deployment owns",
		Long: "Search a project's enabled APIs, and print a config for the resources and grants that no deployment owns.\n" +
			"It only reads. What it could not read is listed on standard error.",
		Example: `  gateway discover --project my-project > found.yaml
  gateway apply found.yaml -d found --project my-project --create-policy=ACQUIRE

  gateway discover --type storage.v1.bucket --type gcp-types/run-v2:services`,
		Args: arguments(0, 0),
	}
	cmd.Flags().StringSliceVar(&types, "type", nil, "look only for this `type`; may be repeated")
	return p.connected(cmd, func(ctx context.Context, api *client, _ []string) error {
		if cmd.Flags().Changed("type") && strings.Join(types, "") == "" {
			return misuse(cmd, errors.New("--type is empty"))
		}
		meter := searchMeter{screen: p.stderr, lastShown: time.Now()}
		found, err := api.discover(ctx, types, meter.show)
		meter.erase()
		if err != nil {
			return err
		}
		if p.wantsJSON() {
			err = p.answer(found, nil)
		} else {
			_, err = io.WriteString(p.stdout.out, found.Config)
		}
		p.stderr.print(discoveryLines(found)...)
		return err
	})
}

func (c *client) discover(ctx context.Context, types []string, show func(model.DiscoveryProgress)) (*model.Discovery, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	query := url.Values{"types": {strings.Join(types, ",")}}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.url("/deployments:discover?"+query.Encode()), http.NoBody)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", upstream.JSONLines)
	body, err := c.open(request)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	for events := json.NewDecoder(io.LimitReader(body, maxAnswerSize)); ; {
		var event struct {
			Progress  model.DiscoveryProgress
			Discovery *model.Discovery
			Error     *apiError
		}
		switch err := events.Decode(&event); {
		case err != nil:
			return nil, c.cutOff(err)
		case event.Error != nil:
			return nil, event.Error
		case event.Discovery != nil:
			return event.Discovery, nil
		}
		show(event.Progress)
	}
}

// searchMeter redraws one row on a terminal. In a pipe it prints a line now and then.
type searchMeter struct {
	screen    *screen
	lastShown time.Time
}

const pipedProgressEvery = 2 * time.Second

func (m *searchMeter) show(progress model.DiscoveryProgress) {
	row := line{faint.of("Searching: %d of %s read, %d found", progress.Done, count(progress.Lists, "list"), progress.Found)}
	switch {
	case m.screen.size != nil:
		m.screen.write(eraseRow + m.screen.render(row))
	case time.Since(m.lastShown) >= pipedProgressEvery:
		m.screen.print(row)
		m.lastShown = time.Now()
	}
}

const eraseRow = "\r\x1b[K"

func (m *searchMeter) erase() {
	if m.screen.size != nil {
		m.screen.write(eraseRow)
	}
}

// unreadPerType keeps one missing permission from filling the screen.
const unreadPerType = 3

func discoveryLines(found *model.Discovery) []line {
	lines := []line{{
		green.of("Found %s ", count(len(found.Resources), "resource")),
		plain.of("in a search of %s. Left out: %d that deployments own, and %d that Google or another resource made.",
			count(found.Types, "type"), found.Owned, found.Automatic),
	}}
	if len(found.Unread) > 0 {
		lines = append(lines, line{{yellow, "Could not be read, so the config may lack them:"}})
	}
	shown := map[string]int{}
	for _, unread := range found.Unread {
		shown[unread.Type]++
		switch {
		case shown[unread.Type] <= unreadPerType:
			what := strings.TrimSpace(unread.Type + " " + unread.Place)
			lines = append(lines, paragraph(line{bold.of("  %s: ", what)}, "    ", plain, unread.Message)...)
		case shown[unread.Type] == unreadPerType+1:
			lines = append(lines, line{{faint, fmt.Sprintf("  … and more of %s; -o json lists them all", unread.Type)}})
		}
	}
	return lines
}
