package deployment

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
)

const (
	archiveFormat = "dm-gateway-export"
	// archiveVersion goes up when an older gateway would misread the content.
	archiveVersion = 1
	// MaxArchiveSize bounds the file that Restore reads.
	MaxArchiveSize = 128 << 20
	// maxArchiveValues bounds the memory that decoding it takes. An object counts as five values.
	maxArchiveValues = 8_000_000
	// maxHistorySize bounds an export's earlier manifests, so that it can be restored.
	maxHistorySize = 32 << 20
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
	Description     string             `json:"description,omitempty"`
	Labels          []Label            `json:"labels,omitempty"`
	Manifest        string             `json:"manifest,omitempty"`
	PendingManifest string             `json:"pendingManifest,omitempty"`
	Manifests       []archivedManifest `json:"manifests"`
	Resources       []archivedRecord   `json:"resources"`
	// Definitions are by the hashes that records give, and Providers by name.
	Definitions map[string]map[string]any `json:"definitions,omitempty"`
	Providers   map[string]map[string]any `json:"providers,omitempty"`
	// Preexisting lists the claims on what the deployment did not make.
	Preexisting []string `json:"preexisting,omitempty"`
}

type archivedManifest struct {
	Name      string          `json:"name"`
	Created   time.Time       `json:"created"`
	Source    template.Source `json:"source"`
	Expansion *expansion      `json:"expansion,omitempty"`
}

type archivedRecord struct {
	Name   string `json:"name"`
	Record record `json:"record"`
}

// checksum is the same however the file is laid out.
func (a *Archive) checksum() (string, error) {
	content, err := decode[any](a.Content)
	sum := sha256.Sum256(encode([]any{a.Project, a.Name, content}))
	return "sha256:" + hex.EncodeToString(sum[:]), err
}

// ParseArchive reads an exported file, and refuses one that is foreign, newer or damaged.
func ParseArchive(data []byte) (*Archive, error) {
	if len(data) > MaxArchiveSize {
		return nil, invalid("an export may have at most %d MiB", MaxArchiveSize>>20)
	}
	if bytes.Count(data, []byte(","))+bytes.Count(data, []byte("["))+5*bytes.Count(data, []byte("{")) > maxArchiveValues {
		return nil, invalid("the export has more than the limit of %d values", maxArchiveValues)
	}
	text, problems := document.DecodeText("the export", data)
	if problems != nil {
		return nil, invalid("%v", problems)
	}
	var a Archive
	err := document.DecodeJSON([]byte(text), &a)
	switch {
	case err != nil && a.Format == "":
		return nil, invalid("this is not a file from gateway export, or it is cut off or damaged: %v", err)
	case a.Format != archiveFormat:
		return nil, invalid("this is not a file from gateway export: its format is %q, not %q", a.Format, archiveFormat)
	case a.Version > archiveVersion:
		return nil, invalid("this export has version %d, and this gateway reads up to %d; upgrade the gateway", a.Version, archiveVersion)
	}
	if sum, unreadable := a.checksum(); err != nil || unreadable != nil || a.Version < 1 || sum != a.Checksum {
		return nil, invalid("the export is damaged or was edited: its checksum does not match")
	}
	return &a, nil
}

// Export returns all that is stored of an idle deployment, but for its operations and its preview.
// Values of secrets are not in it, nor the key of their hashes.
func (s *Service) Export(ctx context.Context, t Target) (*Archive, error) {
	var (
		a         *Archive
		content   *archiveContent
		manifests []*store.Manifest
	)
	err := s.store.Write(ctx, func(tx *store.Tx) error {
		d, err := lockIdle(ctx, tx, t, "")
		if err != nil {
			return err
		}
		data, err := decode[deploymentData](d.Data)
		if err != nil {
			return err
		}
		content = &archiveContent{Description: data.Description, Labels: data.Labels, Manifest: d.Manifest}
		if data.Preview == nil {
			content.PendingManifest = d.PendingManifest
		}
		a = &Archive{Format: archiveFormat, Version: archiveVersion, Project: d.Project, Name: d.Name}
		if manifests, a.OmittedManifests, err = content.readManifests(ctx, tx, d); err != nil {
			return err
		}
		return errors.Join(s.addRecords(ctx, tx, d, content), content.addClaims(ctx, tx, d))
	})
	// A long history takes seconds to decode and encode, for which SQLite's other writers must not wait.
	if err == nil {
		err = content.addManifests(manifests)
	}
	if err != nil {
		return nil, err
	}
	content.withholdCredentials()
	a.Content = encode(content)
	a.Checksum, err = a.checksum()
	return a, err
}

// readManifests returns those that there is room for, newest first.
func (a *archiveContent) readManifests(ctx context.Context, tx *store.Tx, d *store.Deployment) (rows []*store.Manifest, omitted int, err error) {
	size := 0
	for page := (Page{}); ; {
		listed, next, err := tx.Manifests(ctx, d.ID, page)
		if err != nil {
			return nil, 0, err
		}
		for _, m := range listed {
			if size > maxHistorySize && m.Name != a.Manifest && m.Name != a.PendingManifest {
				omitted++
				continue
			}
			row, err := tx.Manifest(ctx, d.ID, m.Name)
			if err != nil {
				return nil, 0, err
			}
			size, rows = size+len(row.Source)+len(row.Expansion), append(rows, row)
		}
		if page.Token = next; next == "" {
			return rows, omitted, nil
		}
	}
}

func (a *archiveContent) addManifests(newestFirst []*store.Manifest) error {
	for _, row := range slices.Backward(newestFirst) {
		source, damaged := decode[template.Source](row.Source)
		expanded, err := decode[*expansion](row.Expansion)
		if err := errors.Join(damaged, err); err != nil {
			return err
		}
		a.Manifests = append(a.Manifests, archivedManifest{Name: row.Name, Created: row.Created.UTC(), Source: source, Expansion: expanded})
	}
	return nil
}

func (s *Service) addRecords(ctx context.Context, tx *store.Tx, d *store.Deployment, a *archiveContent) error {
	a.Definitions, a.Providers = map[string]map[string]any{}, map[string]map[string]any{}
	rows, err := tx.Records(ctx, d.ID)
	if err != nil {
		return err
	}
	for _, row := range rows {
		r, err := decode[record](row.Data)
		if err != nil {
			return err
		}
		a.Resources = append(a.Resources, archivedRecord{Name: row.Name, Record: r})
		if err := a.addDefinition(ctx, tx, r.Definition); err != nil {
			return err
		}
		name := r.declaredProvider()
		if parsed, err := s.catalog.ParseName(r.Type); err == nil && parsed.Project == d.Project {
			name = parsed.Provider
		}
		if err := a.addProvider(ctx, tx, d.Project, name); err != nil {
			return err
		}
	}
	return nil
}

// declaredProvider is the name of the type provider that the record is, if it is one.
func (r *record) declaredProvider() (name string) {
	if r.Kind == providerKind {
		name, _ = r.Applied["name"].(string)
	}
	return name
}

func (a *archiveContent) addDefinition(ctx context.Context, tx *store.Tx, hash string) error {
	if hash == "" || a.Definitions[hash] != nil {
		return nil
	}
	definition, err := tx.Definition(ctx, hash)
	if err == nil {
		a.Definitions[hash], err = decode[map[string]any](definition)
	}
	return err
}

func (a *archiveContent) addProvider(ctx context.Context, tx *store.Tx, project, name string) error {
	if name == "" || a.Providers[name] != nil {
		return nil
	}
	row, err := tx.Provider(ctx, project, name)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err == nil {
		a.Providers[name], err = decode[map[string]any](row.Definition)
	}
	return err
}

// addClaims counts as preexisting what a record no longer has a claim on, too.
func (a *archiveContent) addClaims(ctx context.Context, tx *store.Tx, d *store.Deployment) error {
	claims, err := tx.DeploymentClaims(ctx, d.ID)
	made := map[string]bool{}
	for _, claim := range claims {
		made[claim.Key] = !claim.Preexisting
	}
	for _, resource := range a.Resources {
		a.Preexisting = append(a.Preexisting, slices.DeleteFunc(resource.Record.claimKeys(), func(key string) bool { return made[key] })...)
	}
	slices.Sort(a.Preexisting)
	a.Preexisting = slices.Compact(a.Preexisting)
	return err
}
