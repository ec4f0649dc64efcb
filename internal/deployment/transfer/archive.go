package transfer

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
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
	sum := sha256.New()
	fmt.Fprintf(sum, "[%s,%s,", value.Encode(a.Project), value.Encode(a.Name))
	err := writeCanonical(sum, a.Content, levelsToResources)
	fmt.Fprint(sum, "]")
	return "sha256:" + hex.EncodeToString(sum.Sum(nil)), err
}

const (
	// levelsToResources is how deep an archive's content has the resources of its manifests.
	levelsToResources = 6
	// smallPart is the length of JSON that is not worth taking apart.
	smallPart = 64 << 10
)

// writeCanonical writes what encoding the decoded text would. It takes so many levels apart, to decode little at once.
func writeCanonical(w io.Writer, text json.RawMessage, levels int) error {
	var (
		keys     []string
		members  []json.RawMessage
		brackets string
	)
	switch whole := levels == 0 || len(text) < smallPart; {
	case !whole && text[0] == '[':
		brackets = "[]"
		if err := json.Unmarshal(text, &members); err != nil {
			return err
		}
	case !whole && text[0] == '{':
		brackets = "{}"
		var fields map[string]json.RawMessage
		if err := json.Unmarshal(text, &fields); err != nil {
			return err
		}
		keys = slices.Sorted(maps.Keys(fields))
		for _, key := range keys {
			members = append(members, fields[key])
		}
	default:
		decoded, err := state.Decode[any](text)
		fmt.Fprintf(w, "%s", value.Encode(decoded))
		return err
	}
	fmt.Fprint(w, brackets[:1])
	for i, member := range members {
		if i > 0 {
			fmt.Fprint(w, ",")
		}
		if keys != nil {
			fmt.Fprintf(w, "%s:", value.Encode(keys[i]))
		}
		if err := writeCanonical(w, member, levels-1); err != nil {
			return err
		}
	}
	fmt.Fprint(w, brackets[1:])
	return nil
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
