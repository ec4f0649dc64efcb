package lookup

import (
	"context"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/await"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/fault"
)

// The types behind $(secret.NAME).
const (
	secretType         = "gcp-types/secretmanager-v1:secretmanager.projects.secrets.versions.access"
	regionalSecretType = "gcp-types/secretmanager-v1:secretmanager.projects.locations.secrets.versions.access"
)

// Actions runs an action, as the caller.
type Actions interface {
	Call(context.Context, crud.Resource, crud.WriteOptions) (*await.Pending, error)
	Await(context.Context, crud.Resource, *await.Pending) (*crud.Object, error)
}

// Secrets reads Secret Manager for one caller.
type Secrets struct {
	Catalog *provider.Catalog
	Actions Actions
}

// Read reads NAME, NAME/versions/V or a full name from Secret Manager; the latest version by default.
// The version that it returns is the full name of the one that was read.
func (s Secrets) Read(ctx context.Context, project, name string) (value, version string, err error) {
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
	t, err := s.Catalog.Resolve(ctx, typeName)
	if err != nil {
		return "", "", err
	}
	r := crud.Resource{Type: t, Project: project, Properties: map[string]any{"name": name}}
	pending, err := s.Actions.Call(ctx, r, crud.WriteOptions{})
	if err != nil {
		return "", "", err
	}
	object, err := s.Actions.Await(ctx, r, pending)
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
