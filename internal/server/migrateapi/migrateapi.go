// Package migrateapi serves imports and exports.
package migrateapi

import (
	"compress/gzip"
	"errors"
	"io"
	"net/http"

	"github.com/dm-gateway/gateway/internal/access"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/transfer"
	"github.com/dm-gateway/gateway/internal/migrate"
	"github.com/dm-gateway/gateway/internal/server/rest"
)

type api struct{ *migrate.Importer }

// Routes returns the API's routes. Even the reads take an editor: one uses the gateway's
// credentials, and an export holds what viewers see masked.
func Routes(importer *migrate.Importer) []rest.Route {
	a := api{importer}
	const project = "/v1/projects/{project}"
	const one = project + "/deployments/{name}"
	return []rest.Route{
		{Method: http.MethodGet, Pattern: project + "/importable", Role: access.Editor, Handle: a.importable},
		{Method: http.MethodGet, Pattern: one + ":export", Role: access.Editor, Costly: true, Handle: a.export},
		{Method: http.MethodPost, Pattern: one + ":import", Role: access.Editor, Costly: true, Handle: importing(a.fromDeploymentManager)},
		{Method: http.MethodPost, Pattern: one + ":adopt", Role: access.Editor, Costly: true, Handle: importing(a.adopt)},
		{Method: http.MethodPost, Pattern: one + ":restore", Role: access.Editor, Costly: true, Handle: importing(a.restore)},
	}
}

func (a api) importable(c *rest.Call) (any, error) {
	target, err := c.Target("")
	if err != nil {
		return nil, err
	}
	names, err := a.List(c.Ctx, target)
	return rest.List("deployments", names, ""), err
}

func (a api) export(c *rest.Call) (any, error) {
	target, err := c.Target(c.Param("name"))
	if err != nil {
		return nil, err
	}
	return a.Transfers.Export(c.Ctx, target)
}

// importing reads what all imports share, and notes the outcome for the audit log.
func importing(take func(c *rest.Call, t model.Target, dryRun bool) (*migrate.Report, error)) func(*rest.Call) (any, error) {
	return func(c *rest.Call) (any, error) {
		if err := c.Accept("dryRun"); err != nil {
			return nil, err
		}
		dryRun, err := c.Flag("dryRun", false)
		if err != nil {
			return nil, err
		}
		c.Audit.Target, c.Audit.ReadOnly = c.Param("name"), dryRun
		target, err := c.Target(c.Param("name"))
		if err != nil {
			return nil, err
		}
		if err := target.Actor.RequireNoApproval(target.Project, "an import"); err != nil && !dryRun {
			return nil, err
		}
		report, err := take(c, target, dryRun)
		if err == nil && report.Operation != nil {
			c.Audit.Operation = report.Operation.Name
		}
		return report, err
	}
}

func (a api) fromDeploymentManager(c *rest.Call, t model.Target, dryRun bool) (*migrate.Report, error) {
	var request migrate.Request
	if err := c.Decode(&request); err != nil {
		return nil, err
	}
	return a.Import(c.Ctx, t, request, dryRun)
}

func (a api) adopt(c *rest.Call, t model.Target, dryRun bool) (*migrate.Report, error) {
	var adoption model.Adoption
	if err := c.Decode(&adoption); err != nil {
		return nil, err
	}
	return a.Adopt(c.Ctx, t, adoption, dryRun)
}

func (a api) restore(c *rest.Call, t model.Target, dryRun bool) (*migrate.Report, error) {
	data, err := readExport(c)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, rest.TooLarge()
	} else if err != nil {
		return nil, rest.Invalid("the request's body cannot be read: %v", err)
	}
	archive, err := transfer.ParseArchive(data)
	if err != nil {
		return nil, err
	}
	restored, err := a.Transfers.Restore(c.Ctx, t, archive, dryRun)
	if err != nil {
		return nil, err
	}
	return &migrate.Report{ImportReport: *restored}, nil
}

// readExport takes gzip too, which is how a file above the limit on bodies gets in.
func readExport(c *rest.Call) (_ []byte, err error) {
	var body io.Reader = c.Body
	if c.Header.Get("Content-Encoding") == "gzip" {
		if body, err = gzip.NewReader(body); err != nil {
			return nil, err
		}
	}
	return io.ReadAll(io.LimitReader(body, transfer.MaxArchiveSize+1))
}
