package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/authoring/search"
	"github.com/dm-gateway/gateway/internal/provider"
)

type providerEntry struct {
	Name    string `json:"name"`
	Title   string `json:"title"`
	Builtin bool   `json:"builtin"`
}

func (p *program) typesCommand() *cobra.Command {
	var depth, limit int
	cmd := &cobra.Command{
		Use:     "types [WORD... | TYPE]",
		GroupID: groupInspect,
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
	p.readsTypes(cmd)
	return p.connected(cmd, func(ctx context.Context, api *client, args []string) error {
		if len(args) == 1 {
			if name, err := parseType(args[0]); err == nil {
				return p.showType(ctx, api, name, depth)
			} else if strings.Contains(args[0], ":") {
				return err
			}
		}
		if len(args) > 0 {
			return p.searchTypes(ctx, api, strings.Join(args, " "), limit)
		}
		providers, err := all[providerEntry](ctx, api, "/providers", "providers")
		if err != nil {
			return err
		}
		rows := []line{headings("PROVIDER", "TITLE")}
		for _, entry := range providers {
			rows = append(rows, line{{plain, entry.Name}, {faint, entry.Title}})
		}
		return p.answer(map[string][]providerEntry{"providers": providers}, table("", rows))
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

func (p *program) describeType(ctx context.Context, api *client, name provider.Name) (*provider.Description, error) {
	path := providerPath(name.Provider) + "/" + url.PathEscape(name.Collection) + ":describe?wait=" + strconv.FormatBool(p.fetch)
	return get[provider.Description](ctx, api.in(cmp.Or(name.Project, api.project)), path)
}

func (p *program) showType(ctx context.Context, api *client, name provider.Name, depth int) error {
	description, err := p.describeType(ctx, api, name)
	if err != nil {
		return err
	}
	return p.answer(description, typeLines(description, depth))
}

func (p *program) searchTypes(ctx context.Context, api *client, query string, limit int) error {
	found, err := get[search.Results](ctx, api, "/types?"+url.Values{"query": {query}, "pageSize": {strconv.Itoa(limit)}}.Encode())
	if err != nil {
		return err
	}
	for _, name := range found.Unreachable {
		p.warn(name + " was not searched, since its description cannot be read")
	}
	if len(found.Types) == 0 {
		return withHint(fmt.Errorf("no type matches %q", query), `"gateway types" lists the providers.`)
	}
	rows := []line{headings("TYPE", "VERBS")}
	for _, t := range found.Types {
		rows = append(rows, line{{plain, t.Type}, {faint, cmp.Or(verbList(t.Verbs), t.Kind)}})
	}
	lines := table("", rows)
	if more := found.Total - len(found.Types); more > 0 {
		lines = append(lines, line{faint.of("%d more match. Add a word, or raise --limit.", more)})
	}
	return p.answer(found, lines)
}
