// Package migrate moves deployments over from Google's Deployment Manager. It only ever reads there.
package migrate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/transfer"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// Importer reads Deployment Manager as the account that makes the project's other calls.
type Importer struct {
	Upstream  *upstream.Client
	Transfers *transfer.Service
}

// Request shapes one import.
type Request struct {
	// AllProviders also registers the project's type providers that the deployment does not use.
	AllProviders bool `json:"allProviders,omitempty"`
}

// Report is the outcome of an import, with what is left for the user to do.
type Report struct {
	model.ImportReport
	// MissingPermissions are those that the gateway's account needs for the resources, and lacks.
	MissingPermissions []Permission `json:"missingPermissions,omitempty"`
	// Abandon is the command that makes Deployment Manager forget the deployment.
	Abandon string `json:"abandon,omitempty"`
}

// List names the deployments that a project has in Deployment Manager.
func (im *Importer) List(ctx context.Context, t model.Target) ([]string, error) {
	deployments, err := list[dmDeployment](ctx, im.source(t), "v2", "deployments", "deployments")
	names := make([]string, len(deployments))
	for i, d := range deployments {
		names[i] = d.Name
	}
	return names, err
}

// Import takes over the deployment of the target's name.
func (im *Importer) Import(ctx context.Context, t model.Target, r Request, dryRun bool) (*Report, error) {
	foreign, err := im.source(t).read(ctx, t.Name)
	if err != nil {
		return nil, err
	}
	foreign.AllProviders = r.AllProviders
	imported, err := im.Transfers.Import(ctx, t, *foreign, dryRun)
	if faults, ok := errors.AsType[model.Faults](err); ok && imported != nil {
		// A refused read is the first sign of missing roles, so they are all named at once.
		return nil, append(faults, permissionFaults(im.check(ctx, t, imported).MissingPermissions)...)
	} else if err != nil {
		return nil, err
	}
	report := im.check(ctx, t, imported)
	if !dryRun {
		report.Abandon = abandonCommand(t)
	}
	return report, nil
}

// Adopt takes over one existing resource.
func (im *Importer) Adopt(ctx context.Context, t model.Target, a model.Adoption, dryRun bool) (*Report, error) {
	adopted, err := im.Transfers.Adopt(ctx, t, a, dryRun)
	if err != nil {
		return nil, err
	}
	return im.check(ctx, t, adopted), nil
}

// abandonCommand names Google's endpoint, since whoever uses the gateway has gcloud pointed at it.
func abandonCommand(t model.Target) string {
	return fmt.Sprintf("CLOUDSDK_API_ENDPOINT_OVERRIDES_DEPLOYMENTMANAGER=%s gcloud deployment-manager deployments delete %s --project=%s --delete-policy=ABANDON",
		endpoint, t.Name, shellWord(t.Project))
}

func shellWord(text string) string {
	if strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789-.:") == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
