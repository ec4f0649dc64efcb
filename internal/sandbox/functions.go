package sandbox

import (
	"strconv"
)

func functionsBehaviour() *behaviour {
	return kindsOnly(map[string]*kind{"functions": {complete: func(c *call, body, old object) error {
		url := "https://" + c.location() + "-" + c.project() + ".cloudfunctions.net/" + lastSegment(c.path)
		if old != nil && (body["eventTrigger"] == nil) != (old["eventTrigger"] == nil) {
			return invalid("The request has errors: Change of function trigger type or event provider is not allowed.")
		}
		if c.resourceSchema().Has("serviceConfig") {
			fill(body, object{"url": url, "environment": "GEN_2", "serviceConfig": object{"uri": url, "serviceAccountEmail": c.defaultAccount()}})
			return copySource(c, body, old)
		}
		fill(body, object{"availableMemoryMb": number(256), "timeout": "60s", "versionId": "1", "serviceAccountEmail": c.project() + "@appspot.gserviceaccount.com"})
		if body["httpsTrigger"] != nil {
			fill(body, object{"httpsTrigger": object{"url": url}})
		}
		return nil
	}}})
}

// copySource does what Functions v2 does: it copies the archive to a bucket of its own, and reads show that copy.
// The sandbox holds no archives, so any object exists outside that bucket. The copy's generation may come with the
// caller's object: Terraform's provider sends that in every update.
func copySource(c *call, body, old object) error {
	source := child(body, "buildConfig", "source", "storageSource")
	previous := child(old, "buildConfig", "source", "storageSource")
	if source == nil || differences(source, previous, "") == nil {
		return nil
	}
	copied := object{
		"bucket":     "gcf-v2-sources-" + c.store.projectNumber(c.project()) + "-" + c.location(),
		"object":     lastSegment(c.path) + "/function-source.zip",
		"generation": strconv.Itoa(max(int(c.now.UnixMicro()), integer(previous, "generation")+1)),
	}
	if source["bucket"] == copied["bucket"] && source["object"] != copied["object"] {
		return invalid("Could not clone object. No such object: %s/%s", text(source, "bucket"), text(source, "object"))
	}
	assign(body, copied, "buildConfig", "source", "storageSource")
	assign(body, clone(copied), "buildConfig", "sourceProvenance", "resolvedStorageSource")
	return nil
}
