package transfer

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/value"
)

const (
	archiveFormat = "dm-gateway-export"
	// archiveVersion goes up when an older gateway would misread the content.
	archiveVersion = 2
)

// Archive is a deployment's whole record as a file. It is a released format.
type Archive struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Project string `json:"project"`
	Name    string `json:"name"`
	// OmittedManifests counts the oldest ones, for which there was no room.
	OmittedManifests int `json:"omittedManifests,omitempty"`
	// Checksum finds damage. It proves nothing about who wrote the file.
	Checksum string          `json:"checksum"`
	Content  json.RawMessage `json:"content"`
}

type archiveContent struct {
	Description     string        `json:"description,omitempty"`
	Labels          []model.Label `json:"labels,omitempty"`
	Account         string        `json:"account,omitempty"`
	Manifest        string        `json:"manifest,omitempty"`
	PendingManifest string        `json:"pendingManifest,omitempty"`
	// Attempted is the manifest of the latest update, whether or not it was applied whole.
	Attempted string             `json:"attempted,omitempty"`
	Manifests []archivedManifest `json:"manifests"`
	Resources []archivedRecord   `json:"resources"`
	// Definitions are by the hashes that records give, and Providers by name.
	Definitions map[string]map[string]any `json:"definitions,omitempty"`
	Providers   map[string]map[string]any `json:"providers,omitempty"`
	// Preexisting lists the claims on what the deployment did not make.
	Preexisting []string `json:"preexisting,omitempty"`
	// Uses are the outputs of other deployments that it was applied with.
	Uses []archivedUse `json:"uses,omitempty"`
}

type archivedManifest struct {
	Name      string           `json:"name"`
	Created   time.Time        `json:"created"`
	Source    template.Source  `json:"source"`
	Expansion *state.Expansion `json:"expansion,omitempty"`
}

type archivedRecord struct {
	Name   string             `json:"name"`
	Record state.StoredRecord `json:"record"`
}

// checksum is the same however the file is laid out.
func (a *Archive) checksum() (string, error) {
	content, err := state.Decode[any](a.Content)
	sum := sha256.Sum256(value.Encode([]any{a.Project, a.Name, content}))
	return "sha256:" + hex.EncodeToString(sum[:]), err
}

// ParseArchive reads an exported file, and refuses one that is too large, foreign, newer or damaged.
func ParseArchive(data []byte, limits Limits) (*Archive, error) {
	text, problems := document.DecodeText("the export", data)
	if problems != nil {
		return nil, model.Invalidf("%v", problems)
	}
	data = []byte(text)
	if err := (&Meter{Limits: limits}).add(data); err != nil {
		return nil, err
	}
	var a Archive
	err := document.DecodeJSON(data, &a)
	switch {
	case err != nil && a.Format == "":
		return nil, model.Invalidf("this is not a file from gateway export, or it is cut off or damaged: %v", err)
	case a.Format != archiveFormat:
		return nil, model.Invalidf("this is not a file from gateway export: its format is %q, not %q", a.Format, archiveFormat)
	case a.Version > archiveVersion:
		return nil, model.Invalidf("this export has version %d, and this gateway reads up to %d; upgrade the gateway", a.Version, archiveVersion)
	}
	if sum, unreadable := a.checksum(); err != nil || unreadable != nil || a.Version < 1 || sum != a.Checksum {
		return nil, model.Invalidf("the export is damaged or was edited: its checksum does not match")
	}
	return &a, nil
}
