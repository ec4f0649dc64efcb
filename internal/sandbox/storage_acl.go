package sandbox

import (
	"net/http"
	"slices"
	"strings"
)

func hasUniformAccess(bucket object) bool {
	return at(bucket, "iamConfiguration", "uniformBucketLevelAccess", "enabled") == true
}

// applyCannedACL replaces one of a bucket's access lists, whatever it held, with the one that a query parameter names.
func applyCannedACL(c *call, bucket object, parameter, field string) error {
	name := c.query.Get(parameter)
	switch {
	case name == "":
		return nil
	case !slices.Contains(c.route.Parameters[parameter].Enum, name):
		return invalid("Invalid string value for %s: '%s'.", parameter, name).withReason("invalidParameter")
	case hasUniformAccess(bucket):
		return invalid("Cannot use ACL API to update bucket policy when uniform bucket-level access is enabled.")
	case len(list(c.body, field)) > 0:
		return invalid("Cannot provide both a %s and access controls.", parameter).withStatus(http.StatusConflict).withReason("conflict")
	}
	bucket[field] = cannedACL(bucket, field, name)
	return nil
}

func cannedACL(bucket object, field, name string) (entries []any) {
	grants := map[string][]string{
		"projectPrivate":    {"editors OWNER", "viewers READER"},
		"publicRead":        {"allUsers READER"},
		"publicReadWrite":   {"allUsers WRITER"},
		"authenticatedRead": {"allAuthenticatedUsers READER"},
	}[name]
	number := text(bucket, "projectNumber")
	for _, granted := range append([]string{"owners OWNER"}, grants...) {
		who, role, _ := strings.Cut(granted, " ")
		entry := object{"kind": "storage#objectAccessControl", "entity": who, "role": role, "etag": bucket["etag"]}
		if !strings.HasPrefix(who, "all") {
			entry["entity"] = "project-" + who + "-" + number
			entry["projectTeam"] = object{"projectNumber": number, "team": who}
		}
		if entity := text(entry, "entity"); field == "acl" {
			entry = with(entry, object{
				"kind": "storage#bucketAccessControl", "bucket": bucket["name"],
				"id": text(bucket, "name") + "/" + entity, "selfLink": text(bucket, "selfLink") + "/acl/" + entity,
			})
		}
		entries = append(entries, entry)
	}
	return entries
}

// viewAccessLists shows a bucket's access lists in the full projection only, which is the default of an update.
func viewAccessLists(c *call, body object) object {
	if body["kind"] != "storage#bucket" {
		return body
	}
	projection := c.query.Get("projection")
	full := projection == "full" || projection == "" && (c.route.Name == "patch" || c.route.Name == "update")
	if !full || hasUniformAccess(body) {
		return with(body, object{"acl": nil, "defaultObjectAcl": nil})
	}
	return with(object{
		"acl":              cannedACL(body, "acl", "projectPrivate"),
		"defaultObjectAcl": cannedACL(body, "defaultObjectAcl", "projectPrivate"),
		"owner":            object{"entity": "project-owners-" + text(body, "projectNumber")},
	}, body)
}
