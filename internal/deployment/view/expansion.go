package view

import (
	"encoding/json"

	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/template"
)

// expansion is a stored one whose resources are still text. Decoded, they take ten times the room, so a view has only
// one of them decoded at a time.
type expansion struct {
	// Its Manifest has no Resources.
	state.Expansion
	resources []declared
}

// declared is a resource of an expansion.
type declared json.RawMessage

func openExpansion(stored json.RawMessage) (expansion, error) {
	scanned, err := state.Decode[struct {
		state.Expansion
		Manifest *struct {
			template.Manifest
			Resources []json.RawMessage `json:"resources"`
		} `json:"manifest"`
	}](stored)
	opened := expansion{Expansion: scanned.Expansion}
	if scanned.Manifest != nil {
		opened.Manifest = &scanned.Manifest.Manifest
		for _, text := range scanned.Manifest.Resources {
			opened.resources = append(opened.resources, declared(text))
		}
	}
	return opened, err
}

func (d declared) name() (string, error) {
	named, err := state.Decode[struct {
		Name string `json:"name"`
	}](json.RawMessage(d))
	return named.Name, err
}

// open gives nil for none.
func (d declared) open() (*template.Resource, error) {
	return state.Decode[*template.Resource](json.RawMessage(d))
}
