package provider

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/builtin"
	"github.com/dm-gateway/gateway/internal/provider/directory"
	"github.com/dm-gateway/gateway/internal/provider/fault"
)

// Name is a type's name, taken apart. Project is empty for a built-in provider.
type Name struct{ Project, Provider, Collection string }

// String gives the form that ParseName reads back.
func (n Name) String() string {
	if n.Project == "" {
		return "gcp-types/" + n.Provider + ":" + n.Collection
	}
	return n.Project + "/" + n.Provider + ":" + n.Collection
}

const maxTypeName = 1024

// ParseName reads gcp-types/PROVIDER:COLLECTION, PROJECT/PROVIDER:COLLECTION, and Deployment Manager's
// legacy names such as compute.v1.instance.
func (c *Catalog) ParseName(text string) (Name, error) {
	if len(text) > maxTypeName {
		return Name{}, fault.Invalid("a type's name has at most %d characters", maxTypeName)
	}
	if regular, ok := builtin.IrregularNames()[text]; ok {
		text = regular
	}
	project, rest, qualified := strings.Cut(text, "/")
	if !qualified {
		return c.parseLegacyName(text)
	}
	provider, collection, _ := strings.Cut(rest, ":")
	switch {
	case project == "" || provider == "" || collection == "" || strings.Contains(provider, "/"):
		return Name{}, fault.Invalid("the type %q is not gcp-types/PROVIDER:COLLECTION or PROJECT/PROVIDER:COLLECTION", text)
	case provider == "composite":
		return Name{}, fault.Invalid("the type %q is a composite type, which Google shut down; import its template instead", text)
	case project == "gcp-types":
		project = ""
	}
	return Name{Project: project, Provider: provider, Collection: collection}, nil
}

// parseLegacyName reads API.VERSION.KIND, where KIND is the end of a collection's name in the singular.
func (c *Catalog) parseLegacyName(text string) (Name, error) {
	unknown := &fault.NotFoundError{What: "type", Name: text}
	if strings.Contains(text, ":") {
		unknown.Nearest = "gcp-types/" + text
		return Name{}, unknown
	}
	parts := strings.SplitN(text, ".", 3)
	if len(parts) < 3 {
		return Name{}, unknown
	}
	api := directory.API{Name: parts[0], Version: parts[1]}
	prefix := api.Name + "." + api.Version + "."
	candidates := slices.Sorted(maps.Keys(builtin.IrregularNames()))
	if _, err := discovery.Embedded(api.Name, api.Version); err != nil {
		for _, entry := range discovery.List() {
			candidates = append(candidates, entry.Name+"."+entry.Version+"."+parts[2])
		}
		unknown.Nearest = document.Nearest(text, candidates)
		return Name{}, unknown
	}
	p, err := c.Builtin(context.Background(), api.String()) // embedded, so nothing is fetched
	if err != nil {
		return Name{}, err
	}
	e := p.edition.Load()
	want := strings.Split(parts[2], ".")
	for _, name := range p.collectionNames(e) {
		have := strings.Split(name, ".")
		have = have[max(0, len(have)-len(want)):]
		if slices.EqualFunc(have, want, func(h, w string) bool { return h == w || address.Singular(h) == w }) {
			if full := p.fullName(e, strings.Join(have, ".")); full != "" {
				return Name{Provider: api.String(), Collection: full}, nil
			}
		}
		candidates = append(candidates, prefix+address.Singular(address.LastPart(name, ".")))
	}
	unknown.Nearest = document.Nearest(text, candidates)
	return Name{}, unknown
}

// Resolve returns the built-in type with a full or legacy name.
func (c *Catalog) Resolve(ctx context.Context, text string) (*Type, error) {
	name, err := c.ParseName(text)
	if err != nil {
		return nil, err
	}
	if name.Project != "" {
		return nil, fault.Invalid("%s is not a built-in type", text)
	}
	p, err := c.Builtin(ctx, name.Provider)
	if err != nil {
		return nil, err
	}
	return p.Type(ctx, name.Collection)
}
