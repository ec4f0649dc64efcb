package migrateapi

import (
	"net/http"
	"reflect"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/transfer"
	"github.com/dm-gateway/gateway/internal/migrate"
	"github.com/dm-gateway/gateway/internal/server/openapi"
)

// Describe returns the API's part of /openapi.json.
func Describe() openapi.API {
	taking := func(verb string, body any, summary string) openapi.Operation {
		return openapi.Operation{
			Method: http.MethodPost, Pattern: deploymentPath + ":" + verb, ID: verb, Summary: summary, Body: body, Answer: migrate.Report{},
			Parameters: openapi.With(openapi.Flag("dryRun", "Report what would be stored, and store nothing.")),
		}
	}
	return openapi.API{
		Tag:   "migration",
		Paths: map[string]string{"project": "A project's id.", "name": "The deployment's name."},
		Names: map[reflect.Type]string{reflect.TypeFor[migrate.Request](): "ImportRequest", reflect.TypeFor[migrate.Report](): "ImportReport"},
		Operations: []openapi.Operation{
			{Method: http.MethodGet, Pattern: projectPath + "/importable", ID: "listImportable", Answer: openapi.List[string]("deployments"),
				Summary: "Name the project's deployments in Deployment Manager."},
			{Method: http.MethodGet, Pattern: deploymentPath + ":export", ID: "export", Answer: transfer.Archive{}, Summary: "Give a deployment's whole record."},
			taking("import", migrate.Request{}, "Take a deployment over from Deployment Manager."),
			taking("adopt", model.Adoption{}, "Make a deployment own a resource that exists."),
			taking("restore", transfer.Archive{}, "Store an export. It may be sent with Content-Encoding: gzip."),
		},
	}
}
