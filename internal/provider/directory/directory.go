// Package directory knows the names of Google's APIs, and where their descriptions are published.
package directory

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
)

// Domain ends the host of each of Google's APIs.
const Domain = ".googleapis.com"

// IsGoogleHost reports whether a host serves one of Google's APIs.
func IsGoogleHost(host string) bool { return strings.HasSuffix(host, Domain) }

// API is one version of a Google API.
type API struct{ Name, Version string }

var (
	apiNamePattern = document.LazyPattern(`^([a-zA-Z][a-zA-Z0-9_]{0,62})-([a-zA-Z0-9_.]{1,40})$`)
	directoryPath  = document.LazyPattern(`^/discovery/v1/apis/([^/]+)/([^/]+)/rest$`)
)

// Parse reads a name such as run-v2.
func Parse(name string) (API, bool) {
	parts := apiNamePattern().FindStringSubmatch(name)
	if parts == nil {
		return API{}, false
	}
	return API{parts[1], parts[2]}, true
}

func (a API) String() string { return a.Name + "-" + a.Version }

// Entry finds the API among the embedded descriptions.
func (a API) Entry() (discovery.Entry, bool) {
	for _, entry := range discovery.List() {
		if entry.Name == a.Name && entry.Version == a.Version {
			return entry, true
		}
	}
	return discovery.Entry{}, false
}

// DescriptorURL is where Google publishes the API's description. Those that predate a host of their own
// are in the directory only.
func (a API) DescriptorURL() string {
	if entry, ok := a.Entry(); ok && entry.ServicePath != "" {
		return "https://www.googleapis.com/discovery/v1/apis/" + a.Name + "/" + a.Version + "/rest"
	}
	return "https://" + strings.ToLower(a.Name) + ".googleapis.com/$discovery/rest?version=" + a.Version
}

// At recognises the URL of one of Google's public descriptions.
func At(descriptorURL string) (API, bool) {
	u, err := url.Parse(descriptorURL)
	if err != nil || u.Scheme != "https" || !IsGoogleHost(u.Host) {
		return API{}, false
	}
	if parts := directoryPath().FindStringSubmatch(u.Path); parts != nil {
		return Parse(parts[1] + "-" + parts[2])
	}
	if u.Path != "/$discovery/rest" || len(u.Query()) != 1 {
		return API{}, false
	}
	version := u.Query().Get("version")
	name := strings.TrimSuffix(u.Host, Domain)
	for _, entry := range discovery.ForHost(u.Host) {
		if entry.Version == version && strings.EqualFold(entry.Name, name) {
			name = entry.Name
		}
	}
	return Parse(name + "-" + version)
}

var stableVersion = document.LazyPattern(`^v\d+$`)

// Serving names the built-in providers of a service such as run.googleapis.com, the newest versions first.
func Serving(service string) (stable, previews []string) {
	for _, entry := range discovery.ForHost(service) {
		name := API{entry.Name, entry.Version}.String()
		if stableVersion().MatchString(entry.Version) {
			stable = append(stable, name)
		} else {
			previews = append(previews, name)
		}
	}
	newestFirst := func(a, b string) int { return cmp.Compare(b, a) }
	slices.SortFunc(stable, newestFirst)
	slices.SortFunc(previews, newestFirst)
	return stable, previews
}
