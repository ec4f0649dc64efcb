package dmapi

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/server/rest"
	"github.com/dm-gateway/gateway/internal/template"
)

type deploymentView struct {
	ID          int64          `json:"id,string"`
	Name        string         `json:"name"`
	Description string         `json:"description,omitempty"`
	Labels      []model.Label  `json:"labels,omitempty"`
	Fingerprint string         `json:"fingerprint"`
	InsertTime  string         `json:"insertTime"`
	UpdateTime  string         `json:"updateTime,omitempty"`
	Manifest    string         `json:"manifest,omitempty"`
	Update      *pendingView   `json:"update,omitempty"`
	Operation   *operationView `json:"operation,omitempty"`
	SelfLink    string         `json:"selfLink"`
	Credential  *credential    `json:"credential,omitempty"`
	Outputs     []outputView   `json:"outputs,omitempty"`
}

type pendingView struct {
	Manifest    string        `json:"manifest"`
	Description string        `json:"description,omitempty"`
	Labels      []model.Label `json:"labels,omitempty"`
	Credential  *credential   `json:"credential,omitempty"`
}

type configFile struct {
	Content string `json:"content"`
}

// deploymentBody is a Deployment as a client sends it, which may be as it was read.
type deploymentBody struct {
	Name        string         `json:"name"`
	Description *string        `json:"description"`
	Labels      *[]model.Label `json:"labels"`
	Fingerprint string         `json:"fingerprint"`
	Credential  *credential    `json:"credential"`
	Target      *struct {
		Config  *configFile       `json:"config"`
		Imports []template.Import `json:"imports"`
	} `json:"target"`

	ID         any `json:"id"`
	InsertTime any `json:"insertTime"`
	UpdateTime any `json:"updateTime"`
	Manifest   any `json:"manifest"`
	Update     any `json:"update"`
	Operation  any `json:"operation"`
	SelfLink   any `json:"selfLink"`
	Outputs    any `json:"outputs"`
}

func (a api) viewDeployment(c *rest.Call, d *model.Deployment) (deploymentView, error) {
	view := deploymentView{
		ID: d.ID, Name: d.Name, Description: d.Description, Labels: d.Labels, Fingerprint: d.Fingerprint,
		InsertTime: stamp(d.Created), UpdateTime: stamp(d.Updated), Manifest: a.manifestLink(c, d.Name, d.Manifest),
		// Deployment Manager has no status but that of this operation.
		Operation: a.viewOperation(c, cmp.Or(d.Cause, d.Operation)), SelfLink: a.link(c, "deployments/"+d.Name),
		Credential: a.viewCredential(d.Account),
	}
	if d.PendingManifest != "" {
		view.Update = &pendingView{Manifest: a.manifestLink(c, d.Name, d.PendingManifest)}
		if d.Preview != nil {
			view.Update.Description, view.Update.Labels = d.Preview.Description, d.Preview.Labels
			view.Update.Credential = a.viewCredential(*cmp.Or(d.Preview.Account, &d.Account))
		}
	}
	return view, nil
}

func (a api) getDeployment(c *rest.Call) (any, error) {
	d, err := a.service.Deployment(c.Ctx, c.Project, c.Param("deployment"))
	if err != nil {
		return nil, err
	}
	view, err := a.viewDeployment(c, d)
	if err == nil {
		view.Outputs, err = a.viewOutputs(c, d)
	}
	return view, err
}

func (a api) listDeployments(c *rest.Call) (any, error) {
	return listing[*model.Deployment, deploymentView]{
		collection: "deployments", order: byName, view: a.viewDeployment,
		fetch: func(page model.Page) ([]*model.Deployment, string, error) {
			return a.service.Deployments(c.Ctx, c.Project, page)
		},
	}.answer(c)
}

// submit answers with the operation that a change starts.
func (a api) submit(c *rest.Call, name string, change func(model.Target) (*model.Operation, error)) (any, error) {
	op, err := c.Submit(name, change)
	if err != nil {
		return nil, err
	}
	return a.viewOperation(c, op), nil
}

// readChange reads an insert, update or patch. It returns the name in the body.
func (a api) readChange(c *rest.Call) (name string, r model.Request, err error) {
	var body deploymentBody
	if err := c.Decode(&body); err != nil {
		return "", r, err
	}
	r = model.Request{Description: body.Description, Labels: body.Labels, Fingerprint: body.Fingerprint}
	r.Create, r.Delete = model.CreatePolicy(c.Query("createPolicy")), model.DeletePolicy(c.Query("deletePolicy"))
	if r.Account, err = a.readCredential(body.Credential); err != nil {
		return "", r, err
	}
	if r.Preview, err = c.Flag("preview", false); err != nil {
		return "", r, err
	}
	if r.FixDrift, err = c.Flag("fixDrift", false); err != nil {
		return "", r, err
	}
	if target := body.Target; target != nil {
		if target.Config == nil {
			return "", r, rest.Invalid("Required field 'target.config' not specified.")
		}
		r.Source = &template.Source{ConfigName: "config", Config: target.Config.Content, Imports: target.Imports}
	}
	return body.Name, r, nil
}

func (a api) insertDeployment(c *rest.Call) (any, error) {
	name, r, err := a.readChange(c)
	if err != nil {
		return nil, err
	}
	return a.submit(c, name, func(t model.Target) (*model.Operation, error) { return a.service.Create(c.Ctx, t, r) })
}

func (a api) updateDeployment(c *rest.Call) (any, error) {
	name, r, err := a.readChange(c)
	if err != nil {
		return nil, err
	}
	if name, err = nameInPath(c.Param("deployment"), name); err != nil {
		return nil, err
	}
	// With no target, a request is about the labels and description alone, or else applies the preview.
	aboutMetadata := r.Description != nil || r.Labels != nil || r.Account != nil
	if c.Method == http.MethodPut {
		if r.Fingerprint == "" {
			return nil, noFingerprint()
		}
		aboutMetadata = strings.EqualFold(c.Header.Get("X-Cloud-DM-Patch"), "true")
		r.Description = cmp.Or(r.Description, new(string))
		if aboutMetadata || r.Source != nil {
			r.Labels = cmp.Or(r.Labels, new([]model.Label))
		}
	}
	r.MetadataOnly = aboutMetadata && r.Source == nil && !r.Preview && !r.FixDrift
	return a.submit(c, name, func(t model.Target) (*model.Operation, error) { return a.service.Update(c.Ctx, t, r) })
}

func nameInPath(inPath, inBody string) (string, error) {
	if inBody != "" && inBody != inPath {
		return "", rest.Invalid("The body names %q, but the URL names %q; nothing can be renamed.", inBody, inPath)
	}
	return inPath, nil
}

func noFingerprint() error {
	return rest.Invalid("Required field 'fingerprint' not specified. Get the deployment, and send its fingerprint.")
}

func (a api) deleteDeployment(c *rest.Call) (any, error) {
	return a.submit(c, c.Param("deployment"), func(t model.Target) (*model.Operation, error) {
		if err := c.NoBody(); err != nil {
			return nil, err
		}
		return a.service.Delete(c.Ctx, t, model.DeletePolicy(c.Query("deletePolicy")), "")
	})
}

func (a api) withFingerprint(c *rest.Call, change func(context.Context, model.Target, string) (*model.Operation, error)) (any, error) {
	fingerprint, err := c.Fingerprint()
	if err != nil {
		return nil, err
	}
	if fingerprint == "" {
		return nil, noFingerprint()
	}
	return a.submit(c, c.Param("deployment"), func(t model.Target) (*model.Operation, error) {
		return change(c.Ctx, t, fingerprint)
	})
}

func (a api) cancelPreview(c *rest.Call) (any, error) {
	return a.withFingerprint(c, a.service.CancelPreview)
}

func (a api) stop(c *rest.Call) (any, error) {
	return a.withFingerprint(c, func(ctx context.Context, t model.Target, fingerprint string) (*model.Operation, error) {
		return stopOf(a.service.Stop(ctx, t, fingerprint))
	})
}
