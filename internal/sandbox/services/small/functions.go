package small

import (
	"strconv"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fields"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/principal"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
)

// Functions gives a function of either generation its address and defaults, and keeps its type of trigger.
func Functions() *api.Behaviour {
	return kindsOnly(map[string]*api.Kind{"functions": {Complete: func(c *api.Call, body, old obj.Map) error {
		url := "https://" + c.Location() + "-" + c.Project() + ".cloudfunctions.net/" + respath.Last(c.Path)
		if old != nil && (body["eventTrigger"] == nil) != (old["eventTrigger"] == nil) {
			return apierr.Invalid("The request has errors: Change of function trigger type or event provider is not allowed.")
		}
		if c.ResourceSchema().Has("serviceConfig") {
			obj.Fill(body, obj.Map{"url": url, "environment": "GEN_2", "serviceConfig": obj.Map{"uri": url, "serviceAccountEmail": principal.DefaultAccount(c)}})
			return copySource(c, body, old)
		}
		obj.Fill(body, obj.Map{"availableMemoryMb": obj.Number(256), "timeout": "60s", "versionId": "1", "serviceAccountEmail": c.Project() + "@appspot.gserviceaccount.com"})
		if body["httpsTrigger"] != nil {
			obj.Fill(body, obj.Map{"httpsTrigger": obj.Map{"url": url}})
		}
		return nil
	}}})
}

// copySource does what Functions v2 does: it copies the archive to a bucket of its own, and reads show that copy.
// The sandbox holds no archives, so any object exists outside that bucket. The copy's generation may come with the
// caller's object: Terraform's provider sends that in every update.
func copySource(c *api.Call, body, old obj.Map) error {
	source := obj.Child(body, "buildConfig", "source", "storageSource")
	previous := obj.Child(old, "buildConfig", "source", "storageSource")
	if source == nil || fields.Differences(source, previous, "") == nil {
		return nil
	}
	copied := obj.Map{
		"bucket":     "gcf-v2-sources-" + c.Store.ProjectNumber(c.Project()) + "-" + c.Location(),
		"object":     respath.Last(c.Path) + "/function-source.zip",
		"generation": strconv.Itoa(max(int(c.Now.UnixMicro()), obj.Int(previous, "generation")+1)),
	}
	if source["bucket"] == copied["bucket"] && source["object"] != copied["object"] {
		return apierr.Invalid("Could not clone object. No such object: %s/%s", obj.Text(source, "bucket"), obj.Text(source, "object"))
	}
	obj.Assign(body, copied, "buildConfig", "source", "storageSource")
	obj.Assign(body, obj.Clone(copied), "buildConfig", "sourceProvenance", "resolvedStorageSource")
	return nil
}
