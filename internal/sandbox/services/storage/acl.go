package storage

import (
	"net/http"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
)

func hasUniformAccess(bucket obj.Map) bool {
	return obj.At(bucket, "iamConfiguration", "uniformBucketLevelAccess", "enabled") == true
}

// applyCannedACL replaces one of a bucket's access lists, whatever it held, with the one that a query parameter names.
func applyCannedACL(c *api.Call, bucket obj.Map, parameter, field string) error {
	name := c.Query.Get(parameter)
	switch {
	case name == "":
		return nil
	case !slices.Contains(c.Route.Parameters[parameter].Enum, name):
		return apierr.Invalid("Invalid string value for %s: '%s'.", parameter, name).WithReason("invalidParameter")
	case hasUniformAccess(bucket):
		return apierr.Invalid("Cannot use ACL API to update bucket policy when uniform bucket-level access is enabled.")
	case len(obj.List(c.Body, field)) > 0:
		return apierr.Invalid("Cannot provide both a %s and access controls.", parameter).WithStatus(http.StatusConflict).WithReason("conflict")
	}
	bucket[field] = cannedACL(bucket, field, name)
	return nil
}

func cannedACL(bucket obj.Map, field, name string) (entries []any) {
	grants := map[string][]string{
		"projectPrivate":    {"editors OWNER", "viewers READER"},
		"publicRead":        {"allUsers READER"},
		"publicReadWrite":   {"allUsers WRITER"},
		"authenticatedRead": {"allAuthenticatedUsers READER"},
	}[name]
	number := obj.Text(bucket, "projectNumber")
	for _, granted := range append([]string{"owners OWNER"}, grants...) {
		who, role, _ := strings.Cut(granted, " ")
		entry := obj.Map{"kind": "storage#objectAccessControl", "entity": who, "role": role, "etag": bucket["etag"]}
		if !strings.HasPrefix(who, "all") {
			entry["entity"] = "project-" + who + "-" + number
			entry["projectTeam"] = obj.Map{"projectNumber": number, "team": who}
		}
		if entity := obj.Text(entry, "entity"); field == "acl" {
			entry = obj.With(entry, obj.Map{
				"kind": "storage#bucketAccessControl", "bucket": bucket["name"],
				"id": obj.Text(bucket, "name") + "/" + entity, "selfLink": obj.Text(bucket, "selfLink") + "/acl/" + entity,
			})
		}
		entries = append(entries, entry)
	}
	return entries
}

// viewAccessLists shows a bucket's access lists in the full projection only, which is the default of an update.
func viewAccessLists(c *api.Call, body obj.Map) obj.Map {
	if body["kind"] != "storage#bucket" {
		return body
	}
	projection := c.Query.Get("projection")
	full := projection == "full" || projection == "" && (c.Route.Name == "patch" || c.Route.Name == "update")
	if !full || hasUniformAccess(body) {
		return obj.With(body, obj.Map{"acl": nil, "defaultObjectAcl": nil})
	}
	return obj.With(obj.Map{
		"acl":              cannedACL(body, "acl", "projectPrivate"),
		"defaultObjectAcl": cannedACL(body, "defaultObjectAcl", "projectPrivate"),
		"owner":            obj.Map{"entity": "project-owners-" + obj.Text(body, "projectNumber")},
	}, body)
}
