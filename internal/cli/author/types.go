package author

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/authoring/search"
	"github.com/dm-gateway/gateway/internal/cli/client"
	"github.com/dm-gateway/gateway/internal/cli/render"
	"github.com/dm-gateway/gateway/internal/cli/session"
	"github.com/dm-gateway/gateway/internal/cli/tty"
	"github.com/dm-gateway/gateway/internal/provider"
)

type providerEntry struct {
	Name    string `json:"name"`
	Title   string `json:"title"`
	Builtin bool   `json:"builtin"`
}

// TypesCommand is gateway types.
func TypesCommand(p *session.Session) *cobra.Command {
	var depth, limit int
	cmd := &cobra.Command{
		Use:     "types [WORD... | TYPE]",
		GroupID: session.GroupInspect,
		Short:   "Search types, or show one's fields and a snippet to paste",
		Long: `With no argument, list the providers. With words, list the types that they most likely mean, the best first.
With a type, show its fields and a snippet to paste into a config. It needs no project and no credentials.`,
		Example: `  gateway types Cloud Run job
  gateway types load balancer
  gateway types gcp-types/run-v2:projects.locations.services
  gateway types run-v2:services --depth 4 --fetch`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.Flags().IntVar(&depth, "depth", 2, "`levels` of a type's fields to show")
	cmd.Flags().IntVar(&limit, "limit", 20, "`number` of types that a search shows")
	p.ReadsTypes(cmd)
	return p.Connected(cmd, func(ctx context.Context, api *client.Client, args []string) error {
		if len(args) == 1 {
			if name, err := parseType(args[0]); err == nil {
				return showType(ctx, p, api, name, depth)
			} else if strings.Contains(args[0], ":") {
				return err
			}
		}
		if len(args) > 0 {
			return searchTypes(ctx, p, api, queryOf(args, api.Project), limit)
		}
		providers, err := client.All[providerEntry](ctx, api, "/providers", "providers")
		if err != nil {
			return err
		}
		rows := []tty.Line{tty.Headings("PROVIDER", "TITLE")}
		for _, entry := range providers {
			rows = append(rows, tty.Line{tty.Plain.Text(entry.Name), tty.Faint.Text(entry.Title)})
		}
		return p.Answer(map[string][]providerEntry{"providers": providers}, tty.Table("", rows))
	})
}

func providerPath(name string) string { return "/providers/" + url.PathEscape(name) }

// parseType reads a type as a config writes it, or as PROVIDER:COLLECTION.
func parseType(text string) (provider.Name, error) {
	if owner, _, found := strings.Cut(text, ":"); found && !strings.ContainsAny(owner, "/.") {
		text = "gcp-types/" + text
	}
	catalog, err := provider.NewCatalog(provider.Options{})
	if err != nil {
		return provider.Name{}, err
	}
	return catalog.ParseName(text)
}

func describeType(ctx context.Context, p *session.Session, api *client.Client, name provider.Name) (*provider.Description, error) {
	path := providerPath(name.Provider) + "/" + url.PathEscape(name.Collection) + ":describe?wait=" + strconv.FormatBool(p.Fetch)
	return client.Get[provider.Description](ctx, api.In(cmp.Or(name.Project, api.Project)), path)
}

func showType(ctx context.Context, p *session.Session, api *client.Client, name provider.Name, depth int) error {
	description, err := describeType(ctx, p, api, name)
	if err != nil {
		return err
	}
	return p.Answer(description, render.TypeLines(description, depth))
}

// queryOf joins the words. A config writes a provider after its owner, which the search does not know it by.
func queryOf(words []string, project string) string {
	query := strings.Join(words, " ")
	if owner, name, found := strings.Cut(query, "/"); found && (owner == "gcp-types" || owner == project) {
		return name
	}
	return query
}

func searchTypes(ctx context.Context, p *session.Session, api *client.Client, query string, limit int) error {
	found, err := client.Get[search.Results](ctx, api, "/types?"+url.Values{"query": {query}, "pageSize": {strconv.Itoa(limit)}}.Encode())
	if err != nil {
		return err
	}
	for _, name := range found.Unreachable {
		p.Warn(name + " was not searched, since its description cannot be read")
	}
	if len(found.Types) == 0 {
		return client.WithHint(fmt.Errorf("no type matches %q", query), `"gateway types" lists the providers.`)
	}
	rows := []tty.Line{tty.Headings("TYPE", "VERBS")}
	for _, t := range found.Types {
		rows = append(rows, tty.Line{tty.Plain.Text(t.Type), tty.Faint.Text(cmp.Or(render.VerbList(t.Verbs), t.Kind))})
	}
	lines := tty.Table("", rows)
	if more := found.Total - len(found.Types); more > 0 {
		lines = append(lines, tty.Line{tty.Faint.Textf("%d more match. Add a word, or raise --limit.", more)})
	}
	return p.Answer(found, lines)
}
