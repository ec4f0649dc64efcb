package directory_test

import (
	"testing"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/provider/directory"
)

func TestOnlyGooglesPublicDescriptionsAreRecognised(t *testing.T) {
	for location, want := range map[string]string{
		"https://run.googleapis.com/$discovery/rest?version=v2":             "run-v2",
		"https://www.googleapis.com/discovery/v1/apis/compute/beta/rest":    "compute-beta",
		"https://run.googleapis.com/$discovery/rest?version=v2&labels=EAP":  "",
		"http://run.googleapis.com/$discovery/rest?version=v2":              "",
		"https://run.googleapis.com.example.com/$discovery/rest?version=v2": "",
		"https://example.com/discovery/v1/apis/compute/v1/rest":             "",
	} {
		if api, ok := directory.At(location); ok != (want != "") || ok && api.String() != want {
			t.Errorf("%s is %v, %v; want %q", location, api, ok, want)
		}
	}
}

func TestEmbeddedAPIsAreFoundAtTheirOwnURLs(t *testing.T) {
	for _, entry := range discovery.List() {
		api := directory.API{Name: entry.Name, Version: entry.Version}
		if found, _ := directory.At(api.DescriptorURL()); found != api {
			t.Errorf("%s is published at %s, which reads as %s", api, api.DescriptorURL(), found)
		}
	}
}
