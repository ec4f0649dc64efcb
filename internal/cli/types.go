package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/dm-gateway/gateway/internal/provider"
)

const concurrentLookups = 8

// providerEntry is a provider as the API lists it. Only the answer about a single one has Collections.
type providerEntry struct {
	Name        string      `json:"name"`
	Title       string      `json:"title"`
	Builtin     bool        `json:"builtin"`
	Collections []typeEntry `json:"collections,omitempty"`
}

type typeEntry struct {
	Name  string   `json:"name"`
	Type  string   `json:"type"`
	Verbs []string `json:"verbs"`
}

func (p *program) typesCommand() *cobra.Command {
	var depth int
	cmd := &cobra.Command{
		Use:     "types [WORD... | TYPE]",
		GroupID: groupInspect,
		Short:   "Search types, or show one's fields and a snippet to paste",
		Long: `With no argument, list the providers. With words, list the types whose names hold them all; alpha and beta
versions are searched only if a word names them. With a type, show its fields and a snippet to paste into a config.`,
		Example: `  gateway types run services
  gateway types bucket
  gateway types gcp-types/run-v2:projects.locations.services
  gateway types run-v2:services --depth 4`,
		ValidArgsFunction: cobra.NoFileCompletions,
		Annotations:       map[string]string{typesOnly: ""},
	}
	cmd.Flags().IntVar(&depth, "depth", 2, "`levels` of a type's fields to show")
	return p.connected(cmd, func(ctx context.Context, api *client, args []string) error {
		if len(args) == 1 {
			if name, err := parseType(args[0]); err == nil {
				return p.showType(ctx, api, name, depth)
			} else if strings.Contains(args[0], ":") {
				return err
			}
		}
		providers, err := all[providerEntry](ctx, api, "/providers", "providers")
		if err != nil {
			return err
		}
		if len(args) > 0 {
			return p.searchTypes(ctx, api, providers, strings.Fields(strings.ToLower(strings.Join(args, " "))))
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

func (p *program) showType(ctx context.Context, api *client, name provider.Name, depth int) error {
	api.project = cmp.Or(name.Project, api.project)
	description, err := get[provider.Description](ctx, api, providerPath(name.Provider)+"/"+url.PathEscape(name.Collection)+":describe")
	if err != nil {
		return err
	}
	return p.answer(description, typeLines(description, depth))
}

func (p *program) searchTypes(ctx context.Context, api *client, providers []providerEntry, words []string) error {
	providers = worthSearching(providers, words)
	failures := make([]error, len(providers))
	var group errgroup.Group
	group.SetLimit(concurrentLookups)
	for i := range providers {
		group.Go(func() error {
			whole, err := get[providerEntry](ctx, api, providerPath(providers[i].Name))
			if failures[i] = err; err == nil {
				providers[i] = *whole
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	found, rows := []typeEntry{}, []line{headings("TYPE", "VERBS")}
	for i, entry := range providers {
		if failures[i] != nil {
			p.warn(entry.Name + " was not searched: " + failures[i].Error())
		}
		for _, t := range entry.Collections {
			text := strings.ToLower(entry.Name + ":" + t.Name + " " + entry.Title)
			if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, strings.TrimPrefix(word, "gcp-types/")) }) {
				found, rows = append(found, t), append(rows, line{{plain, t.Type}, {faint, strings.Join(t.Verbs, ", ")}})
			}
		}
	}
	if len(found) == 0 {
		return withHint(fmt.Errorf("no type matches %q", strings.Join(words, " ")), `"gateway types" lists the providers.`)
	}
	return p.answer(map[string][]typeEntry{"types": found}, table("", rows))
}

// worthSearching narrows the providers to those that a word names, if any, and leaves out previews unless asked.
func worthSearching(providers []providerEntry, words []string) []providerEntry {
	named := slices.DeleteFunc(slices.Clone(providers), func(entry providerEntry) bool {
		return !slices.ContainsFunc(words, func(word string) bool {
			return strings.HasPrefix(entry.Name+"-", strings.TrimPrefix(word, "gcp-types/")+"-")
		})
	})
	if len(named) > 0 {
		providers = named
	}
	if isPreview(strings.Join(words, " ")) {
		return providers
	}
	stable := slices.DeleteFunc(slices.Clone(providers), func(entry providerEntry) bool { return entry.Builtin && isPreview(entry.Name) })
	if len(stable) == 0 {
		return providers
	}
	return stable
}

func isPreview(name string) bool {
	return strings.Contains(name, "alpha") || strings.Contains(name, "beta") || strings.Contains(name, "preview")
}
