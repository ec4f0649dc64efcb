package binding

import (
	"net/url"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/directory"
)

// API is one copy of a description, as one provider calls it.
type API struct {
	*discovery.Document
	// Root is what the methods' paths are below.
	Root *url.URL
	// Definition has the provider's credentials.
	Definition *definition.Definition
	// ProjectSegment is a path segment that, like "projects", is followed by a project.
	ProjectSegment string
}

// IsGoogle reports whether the API is one of Google's.
func (a *API) IsGoogle() bool { return directory.IsGoogleHost(a.Root.Host) }

var hostLabel = document.LazyPattern(`^[a-z0-9]([a-z0-9-]{0,40}[a-z0-9])?$`)

var zoneSuffix = document.LazyPattern(`-[a-z]$`)

// RootAt returns the URL that the methods' paths are below, on the host that serves a location.
func (b *Binding) RootAt(location string) (string, error) {
	root := b.API.Root
	host := root.Host
	if definition.OrZero(b.Rules.RegionalHost) != "" && location != "" && location != address.AllLocations && location != address.GlobalLocation {
		if location = strings.ToLower(location); !hostLabel().MatchString(location) {
			return "", address.BadLocation(location)
		}
		host = address.Fill(definition.OrZero(b.Rules.RegionalHost), func(part string) string {
			if part == "region" {
				return zoneSuffix().ReplaceAllString(location, "")
			}
			return location
		})
	}
	return root.Scheme + "://" + host + root.Path, nil
}
