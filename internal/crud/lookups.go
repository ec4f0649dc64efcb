package crud

import (
	"context"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/dm-gateway/gateway/internal/provider/fault"
)

// The types behind the template language's env["project_number"] and $(secret.NAME).
const (
	projectType        = "gcp-types/cloudresourcemanager-v1:projects"
	secretType         = "gcp-types/secretmanager-v1:secretmanager.projects.secrets.versions.access"
	regionalSecretType = "gcp-types/secretmanager-v1:secretmanager.projects.locations.secrets.versions.access"
)

// What a search of a whole project starts from.
const (
	servicesType = "gcp-types/serviceusage-v1:services"
	// ProjectGrantType declares one member of a project's own policy.
	ProjectGrantType = "gcp-types/cloudresourcemanager-v1:virtual.projects.iamMemberBinding"
)

// EnabledServices names the services, such as run.googleapis.com, that a project has turned on.
func (c *Client) EnabledServices(ctx context.Context, project string) (names []string, err error) {
	t, err := c.catalog.Resolve(ctx, servicesType)
	if err != nil {
		return nil, err
	}
	r := Resource{Type: t, Project: project, Properties: map[string]any{"filter": "state:ENABLED"}}
	err = c.EachPage(ctx, r, func(page *Page) bool {
		for _, service := range page.Objects {
			names = append(names, service.Identity.ID)
		}
		return true
	})
	return names, err
}

type project struct{ id, number string }

// ProjectNumber returns a project's number, which never changes and so is kept.
func (c *Client) ProjectNumber(ctx context.Context, project string) (string, error) {
	found, err := c.lookUpProject(ctx, project)
	return found.number, err
}

func (c *Client) lookUpProject(ctx context.Context, idOrNumber string) (project, error) {
	if known, ok := c.projects.Load(idOrNumber); ok {
		return known.(project), nil
	}
	return shared(ctx, c, "project "+idOrNumber, func(c *Client, ctx context.Context) (project, error) {
		t, err := c.catalog.Resolve(ctx, projectType)
		if err != nil {
			return project{}, err
		}
		object, err := c.Get(ctx, Resource{Type: t, Name: idOrNumber})
		if err != nil {
			return project{}, err
		}
		var found project
		found.id, _ = object.Body["projectId"].(string)
		found.number, _ = object.Body["projectNumber"].(string)
		c.projects.Store(found.id, found)
		c.projects.Store(found.number, found)
		return found, nil
	})
}

// ReadSecret reads NAME, NAME/versions/V or a full name from Secret Manager; the latest version by default.
// The version that it returns is the full name of the one that was read.
func (c *Client) ReadSecret(ctx context.Context, project, name string) (value, version string, err error) {
	if !strings.HasPrefix(name, "projects/") {
		name = "projects/" + project + "/secrets/" + name
	}
	if !strings.Contains(name, "/versions/") {
		name += "/versions/latest"
	}
	typeName := secretType
	if segments := strings.Split(name, "/"); len(segments) > 2 && segments[2] == "locations" {
		typeName = regionalSecretType
	}
	t, err := c.catalog.Resolve(ctx, typeName)
	if err != nil {
		return "", "", err
	}
	r := Resource{Type: t, Project: project, Properties: map[string]any{"name": name}}
	object, err := c.finish(ctx, r)(c.Call(ctx, r, WriteOptions{}))
	if err != nil {
		return "", "", err
	}
	payload, _ := object.Body["payload"].(map[string]any)
	encoded, _ := payload["data"].(string)
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return "", "", fmt.Errorf("the secret %s did not come in base64", name)
	}
	if version, _ = object.Body["name"].(string); version == "" {
		return "", "", fault.Invalid("%s is not a secret's version", name)
	}
	return string(data), version, nil
}
