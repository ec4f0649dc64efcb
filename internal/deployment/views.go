package deployment

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
)

// Page asks for part of a list.
type Page = store.Page

func convertPage[Row, Item any](rows []Row, next string, err error, convert func(*Row) (Item, error)) ([]Item, string, error) {
	if errors.Is(err, store.ErrPageToken) {
		return nil, "", invalid("%v", err)
	}
	items := make([]Item, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		items[i], err = convert(&rows[i])
	}
	if err != nil {
		return nil, "", err
	}
	return items, next, nil
}

// Projects lists the projects that have a deployment.
func (s *Service) Projects(ctx context.Context) ([]string, error) { return s.store.Projects(ctx) }

// Deployment returns one deployment.
func (s *Service) Deployment(ctx context.Context, project, name string) (*Deployment, error) {
	row, err := s.storedDeployment(ctx, project, name)
	if err != nil {
		return nil, err
	}
	return s.deploymentOf(ctx, row)
}

// Deployments lists a project's deployments by name.
func (s *Service) Deployments(ctx context.Context, project string, page Page) ([]*Deployment, string, error) {
	rows, next, err := s.store.Deployments(ctx, project, page)
	return convertPage(rows, next, err, func(row *store.Deployment) (*Deployment, error) { return s.deploymentOf(ctx, row) })
}

func (s *Service) deploymentOf(ctx context.Context, row *store.Deployment) (*Deployment, error) {
	data, err := decode[deploymentData](row.Data)
	if err != nil {
		return nil, err
	}
	op, err := s.Operation(ctx, row.Project, row.Operation)
	return &Deployment{
		ID: row.ID, Project: row.Project, Name: row.Name, Description: data.Description, Labels: data.Labels,
		Fingerprint: row.Fingerprint, Created: row.Created, Updated: row.Updated,
		Manifest: row.Manifest, PendingManifest: row.PendingManifest, Preview: data.Preview, Operation: op,
	}, err
}

// Operation returns one operation.
func (s *Service) Operation(ctx context.Context, project, name string) (*Operation, error) {
	row, err := s.storedOperation(ctx, project, name)
	if err != nil {
		return nil, err
	}
	return operationOf(row)
}

// Operations lists a project's operations, or one deployment's, newest first.
func (s *Service) Operations(ctx context.Context, project, deployment string, page Page) ([]*Operation, string, error) {
	rows, next, err := s.store.Operations(ctx, project, deployment, page)
	return convertPage(rows, next, err, operationOf)
}

func operationOf(row *store.Operation) (*Operation, error) {
	asked, err := decode[order](row.Request)
	if err != nil {
		return nil, err
	}
	end, err := decode[outcome](row.Outcome)
	return &Operation{
		ID: row.ID, Project: row.Project, Name: row.Name, Deployment: row.Deployment, DeploymentID: row.DeploymentID,
		Type: OperationType(row.Type), User: row.User, Manifest: asked.Manifest, Status: string(row.Status),
		Created: row.Created, Started: row.Started, Ended: row.Ended, Errors: end.Errors, Warnings: end.Warnings,
	}, err
}

// Steps lists what an operation does to each resource, by name.
func (s *Service) Steps(ctx context.Context, project, operation string) ([]Step, error) {
	texts, err := s.StepsJSON(ctx, project, operation)
	steps := make([]Step, len(texts))
	for i := 0; i < len(texts) && err == nil; i++ {
		steps[i], err = decode[Step](texts[i])
	}
	return steps, err
}

// StepsJSON is Steps for a caller that passes them on, as one does who shows progress again and again.
func (s *Service) StepsJSON(ctx context.Context, project, operation string) ([]json.RawMessage, error) {
	op, err := s.storedOperation(ctx, project, operation)
	if err != nil {
		return nil, err
	}
	rows, err := s.store.Steps(ctx, op.ID)
	texts := make([]json.RawMessage, len(rows))
	for i, row := range rows {
		texts[i] = row.Data
	}
	return texts, err
}

func (s *Service) steps(ctx context.Context, operationID int64) (map[string]Step, error) {
	rows, err := s.store.Steps(ctx, operationID)
	steps := make(map[string]Step, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		steps[rows[i].Resource], err = decode[Step](rows[i].Data)
	}
	return steps, err
}

// Manifests lists a deployment's manifests, newest first, without their contents.
func (s *Service) Manifests(ctx context.Context, project, deployment string, page Page) ([]*Manifest, string, error) {
	d, err := s.storedDeployment(ctx, project, deployment)
	if err != nil {
		return nil, "", err
	}
	rows, next, err := s.store.Manifests(ctx, d.ID, page)
	return convertPage(rows, next, err, func(row *store.Manifest) (*Manifest, error) { return manifestOf(row, false) })
}

// Manifest returns one manifest. Its ExpandedConfig and Layout, which take the longest, come only withTexts.
func (s *Service) Manifest(ctx context.Context, project, deployment, name string, withTexts bool) (*Manifest, error) {
	d, err := s.storedDeployment(ctx, project, deployment)
	if err != nil {
		return nil, err
	}
	row, err := s.storedManifest(ctx, d, name)
	if err != nil {
		return nil, err
	}
	return manifestOf(row, withTexts)
}

func manifestOf(row *store.Manifest, withTexts bool) (*Manifest, error) {
	source, err := decode[template.Source](row.Source)
	if err != nil {
		return nil, err
	}
	m := &Manifest{ID: row.ID, Name: row.Name, Created: row.Created, Config: source.Config, Imports: source.Imports}
	expanded, err := decode[expansion](row.Expansion)
	if err != nil || expanded.Manifest == nil {
		return m, err
	}
	if m.Applied = expanded.AppliedAs == row.Name; !m.Applied {
		m.RollsBackTo = expanded.AppliedAs
	}
	layout := *cmp.Or(expanded.Resolved, &expanded.Manifest.Layout)
	for _, output := range layout.Outputs {
		m.Outputs = append(m.Outputs, Output{Name: output.Name, Value: output.FinalValue})
	}
	if !withTexts {
		return m, nil
	}
	var passwords masker
	masked := *expanded.Manifest
	masked.Resources = slices.Clone(masked.Resources)
	for i, resource := range masked.Resources {
		masked.Resources[i].Properties = passwords.maskBody(resource.Properties, nil)
	}
	config, err := document.MarshalYAML(masked.Expanded())
	if err != nil {
		return nil, err
	}
	tree, err := document.MarshalYAML(maskLayout(&passwords, layout))
	m.ExpandedConfig, m.Layout = string(config), string(tree)
	return m, err
}

// maskLayout hides passwords among templates' properties, under whatever name they are passed.
// Outputs are shown as they are: the config asked for them.
func maskLayout(passwords *masker, layout template.Layout) template.Layout {
	layout.Properties = rewriteStrings(passwords.maskBody(layout.Properties, nil), func(text string) string {
		if passwords.hidden[text] {
			return redacted
		}
		return text
	})
	layout.Resources = slices.Clone(layout.Resources)
	for i, child := range layout.Resources {
		layout.Resources[i] = maskLayout(passwords, child)
	}
	return layout
}
