package lookup

import (
	"context"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/read"
	"github.com/dm-gateway/gateway/internal/provider"
)

const servicesType = "gcp-types/serviceusage-v1:services"

// EnabledServices names the services, such as run.googleapis.com, that a project has turned on.
func EnabledServices(ctx context.Context, catalog *provider.Catalog, reader read.Reader, project string) (names []string, err error) {
	t, err := catalog.Resolve(ctx, servicesType)
	if err != nil {
		return nil, err
	}
	r := crud.Resource{Type: t, Project: project, Properties: map[string]any{"filter": "state:ENABLED"}}
	err = reader.EachPage(ctx, r, func(page *read.Page) bool {
		for _, service := range page.Objects {
			names = append(names, service.Identity.ID)
		}
		return true
	})
	return names, err
}
