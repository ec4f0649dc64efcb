package migrate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/transfer"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/upstream"
	"github.com/dm-gateway/gateway/internal/value"
)

func note(format string, args ...any) model.Warning {
	return model.Warning{Code: model.WarnImported, Message: fmt.Sprintf(format, args...)}
}

func refusal(kind model.ErrorKind, format string, args ...any) error {
	return &model.RequestError{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// read gathers one deployment as it stood at one moment.
func (s source) read(ctx context.Context, name string) (*transfer.Foreign, error) {
	d, err := s.deployment(ctx, name)
	if err != nil {
		return nil, err
	}
	if status := d.Operation.Status; status != "" && status != "DONE" {
		return nil, refusal(model.Busy, "Deployment Manager is running %s on %s; wait for it or stop it", d.Operation.Name, name)
	}
	applied, err := s.manifest(ctx, name, d.Manifest)
	if err != nil {
		return nil, err
	}
	pending, err := s.manifest(ctx, name, d.Update.Manifest)
	if err != nil {
		return nil, err
	}
	resources, err := list[dmResource](ctx, s, "v2", deploymentPath(name)+"/resources", "resources")
	if err != nil {
		return nil, err
	}
	foreign, err := assemble(d, applied, pending, resources)
	if err != nil {
		return nil, err
	}
	if err := s.addProviders(ctx, foreign); err != nil {
		return nil, err
	}
	now, err := s.deployment(ctx, name)
	if err == nil && now.Operation != d.Operation {
		err = refusal(model.Busy, "%s was changed in Deployment Manager while it was being read; try again", name)
	}
	return foreign, err
}

// assemble declares each resource as the manifest that last reached it does: after an update that
// failed half-way, they differ.
func assemble(d dmDeployment, applied, pending *dmManifest, resources []dmResource) (*transfer.Foreign, error) {
	base := cmp.Or(applied, pending)
	if base == nil {
		return nil, refusal(model.Invalid, "%s has no manifest in Deployment Manager, so there is nothing to import", d.Name)
	}
	f := &transfer.Foreign{
		Description: d.Description, Labels: d.Labels, Manifest: base.Name, Created: base.InsertTime.time(), Layout: base.Layout,
		Source: template.Source{Config: base.Config.Content, Imports: base.Imports}, Made: map[string]transfer.Made{},
	}
	declared, err := declarations(base)
	if err != nil {
		return nil, err
	}
	later, err := declarations(pending)
	if err != nil {
		return nil, err
	}
	if pending != nil {
		f.Warnings = append(f.Warnings, note("%s was only previewed, or failed; what it made is imported, and the rest waits for the next update", pending.Name))
	}
	places, laterPlaces, listed := indexByName(declared), indexByName(later), map[string]bool{}
	for _, r := range resources {
		if listed[r.Name] = true; !r.wasMade() {
			continue
		}
		at, isDeclared := places[r.Name]
		switch laterAt, isLater := laterPlaces[r.Name]; {
		case isLater && !isDeclared:
			declared = append(declared, later[laterAt])
		case isLater && lastPart(r.Manifest) == pending.Name:
			declared[at] = later[laterAt]
		case !isDeclared:
			f.LeftOut = append(f.LeftOut, model.Warning{Code: model.WarnLeftOut, Resource: r.Name,
				Message: "neither the last manifest nor the pending one declares it; adopt it with gateway import --type (it is " + r.URL + ")"})
			continue
		}
		made := transfer.Made{URL: r.URL, Created: r.InsertTime.time()}
		// They only help to recover references, so an import can do without them.
		_ = document.Unmarshal("finalProperties", []byte(r.FinalProperties), &made.FinalProperties)
		f.Made[r.Name] = made
	}
	for name, at := range places {
		// Every action of a manifest that was applied whole has run, listed or not.
		if applied != nil && !listed[name] && declared[at]["action"] != nil {
			f.Made[name] = transfer.Made{}
		}
	}
	text, err := document.MarshalYAML(map[string]any{"resources": declared})
	f.ExpandedConfig = string(text)
	return f, err
}

// wasMade is false for the shell of a resource whose create is previewed, failed or never began.
func (r dmResource) wasMade() bool {
	return !slices.Contains([]string{"CREATE", "CREATE_OR_ACQUIRE", "ACQUIRE"}, r.Update.Intent) || r.Update.State == ""
}

func declarations(m *dmManifest) ([]map[string]any, error) {
	resources := []map[string]any{}
	if m == nil || strings.TrimSpace(m.ExpandedConfig) == "" {
		return resources, nil
	}
	var expanded map[string]any
	err := document.Unmarshal("expandedConfig", []byte(m.ExpandedConfig), &expanded)
	if err == nil && expanded["resources"] != nil {
		err = tree.Decode(expanded["resources"], &resources)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s from Deployment Manager: %w", m.Name, err)
	}
	return resources, nil
}

func indexByName(resources []map[string]any) map[string]int {
	places := make(map[string]int, len(resources))
	for i, r := range resources {
		places[fmt.Sprint(r["name"])] = i
	}
	return places
}

// addProviders reads the project's type providers. Most projects have none, so being refused the
// list does not stop an import: resources that need one are then left out by name.
func (s source) addProviders(ctx context.Context, f *transfer.Foreign) error {
	listed, err := list[map[string]any](ctx, s, "v2beta", "typeProviders", "typeProviders")
	if kind := upstream.KindOf(err); kind == upstream.Denied || kind == upstream.NotFound {
		f.Warnings = append(f.Warnings, note("no registered type provider is imported: %v", err))
		return nil
	} else if err != nil {
		return err
	}
	f.Providers = map[string]json.RawMessage{}
	for _, body := range listed {
		name := fmt.Sprint(body["name"])
		def, err := definition.Parse(body)
		if err != nil {
			f.Warnings = append(f.Warnings, note("type provider %s cannot be read: %v", name, err))
			continue
		}
		if c := def.Credential; c != nil && c.BasicAuth != nil && c.BasicAuth.Password == "" {
			c.BasicAuth.Password = value.Redacted
		}
		if f.Providers[name], err = json.Marshal(def); err != nil {
			return err
		}
	}
	return nil
}
