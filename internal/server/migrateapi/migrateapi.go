// Package migrateapi serves imports and exports.
package migrateapi

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"

	"github.com/dm-gateway/gateway/internal/access"
	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/transfer"
	"github.com/dm-gateway/gateway/internal/migrate"
	"github.com/dm-gateway/gateway/internal/server/rest"
)

const (
	projectPath    = "/v1/projects/{project}"
	deploymentPath = projectPath + "/deployments/{name}"
)

type api struct{ *migrate.Importer }

// Routes returns the API's routes. Even the reads take an editor: one uses the gateway's
// credentials, and an export holds what viewers see masked.
func Routes(importer *migrate.Importer) []rest.Route {
	a := api{importer}
	return []rest.Route{
		{Method: http.MethodGet, Pattern: projectPath + "/importable", Role: access.Editor, Handle: a.importable},
		{Method: http.MethodGet, Pattern: deploymentPath + ":export", Role: access.Editor, Costly: true, Handle: a.export},
		{Method: http.MethodPost, Pattern: deploymentPath + ":import", Role: access.Editor, Costly: true, Handle: importing(a.fromDeploymentManager)},
		{Method: http.MethodPost, Pattern: deploymentPath + ":adopt", Role: access.Editor, Costly: true, Handle: importing(a.adopt)},
		{Method: http.MethodPost, Pattern: deploymentPath + ":restore", Role: access.Editor, Costly: true, BoundsBody: true, Handle: importing(a.restore)},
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
	limits := transfer.LimitsFor(t.Actor)
	data, err := readExport(c, limits)
	if err != nil {
		return nil, err
	}
	archive, err := transfer.ParseArchive(data, limits)
	if err != nil {
		return nil, err
	}
	restored, err := a.Transfers.Restore(c.Ctx, t, archive, dryRun)
	if err != nil {
		return nil, err
	}
	return &migrate.Report{ImportReport: *restored}, nil
}

// readExport measures the body before it keeps any of it unpacked, so a refusal costs no more memory than was sent.
func readExport(c *rest.Call, limits transfer.Limits) ([]byte, error) {
	sent, err := c.ReadBody(int64(limits.Size))
	if err != nil {
		return nil, err
	}
	meter := &transfer.Meter{Limits: limits}
	if c.Header.Get("Content-Encoding") != "gzip" {
		if _, err := meter.Write(sent); err != nil {
			return nil, err
		}
		return sent, budget.Take(c.Ctx, meter.Memory())
	}
	size, err := unpack(meter, sent)
	if _, refused := errors.AsType[*model.RequestError](err); refused {
		return nil, err
	} else if err != nil {
		return nil, rest.Invalid("the request's body cannot be read: %v", err)
	}
	if err := budget.Take(c.Ctx, meter.Memory()); err != nil {
		return nil, err
	}
	unpacked := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err = unpack(unpacked, sent)
	return unpacked.Bytes(), err
}

func unpack(to io.Writer, packed []byte) (size int64, err error) {
	from, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return 0, err
	}
	return io.Copy(to, from)
}
