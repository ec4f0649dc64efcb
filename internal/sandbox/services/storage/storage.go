// Package storage emulates buckets, their access lists and notifications.
package storage

import (
	"cmp"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fake"
	"github.com/dm-gateway/gateway/internal/sandbox/generic"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

// Behaviour is that of Cloud Storage.
func Behaviour() *api.Behaviour {
	return &api.Behaviour{
		Legacy: true, Envelope: apierr.ReasonsOnly, LinkHost: api.SharedHost,
		Missing: func(c *api.Call, path string) error {
			if c.Lookup("b/"+respath.After(path, "b")) == nil {
				return apierr.New(apierr.NotFound, "The specified bucket does not exist.")
			}
			return apierr.New(apierr.NotFound, "Not Found")
		},
		Exists: func(*api.Call, string) error {
			return apierr.New(apierr.Exists, "Your previous request to create the named bucket succeeded and you already own it.").WithReason("conflict")
		},
		Stale: func(*api.Call, string) error {
			return apierr.ConditionNotMet("At least one of the pre-conditions you specified did not hold.")
		},
		View: viewAccessLists,
		Kinds: map[string]*api.Kind{
			"buckets": {ID: bucketName, Complete: completeBucket, Created: grantProjectTeams, InUse: refuseFullBucket},
			"notifications": {ID: generic.ServerNumbered, Complete: func(c *api.Call, body, _ obj.Map) error {
				body["id"] = respath.Last(c.Path)
				if topic := obj.Text(body, "topic"); !strings.HasPrefix(topic, "//") {
					body["topic"] = "//pubsub" + api.Domain + "/" + topic
				}
				return nil
			}},
		},
		Methods: map[string]api.Handler{"buckets.list": listBuckets},
	}
}

func bucketName(_ *api.Call, sent obj.Map) (string, error) {
	name := obj.Text(sent, "name")
	if len(name) < 3 || len(name) > 222 || strings.Trim(name, "-_.") != name || strings.HasPrefix(name, "goog") ||
		strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "" {
		return "", apierr.Invalid("Invalid bucket name: '%s'", name)
	}
	return name, nil
}

func completeBucket(c *api.Call, body, old obj.Map) error {
	if obj.At(old, "retentionPolicy", "isLocked") == true && obj.Int(body, "retentionPolicy", "retentionPeriod") < obj.Int(old, "retentionPolicy", "retentionPeriod") {
		return apierr.New(apierr.Denied, "Cannot reduce retention duration of a locked Retention Policy for bucket '%s'.", respath.Last(c.Path))
	}
	location := strings.ToUpper(cmp.Or(obj.Text(body, "location"), obj.Text(old, "location"), "US"))
	body["id"], body["location"], body["metageneration"] = respath.Last(c.Path), location, strconv.Itoa(obj.Int(old, "metageneration")+1)
	body["projectNumber"] = cmp.Or(obj.Text(old, "projectNumber"), c.Store.ProjectNumber(c.Query.Get("project")))
	body["locationType"] = "region"
	if !strings.Contains(location, "-") {
		body["locationType"] = "multi-region"
		obj.Fill(body, obj.Map{"rpo": "DEFAULT"})
	}
	// Uniform access has an older name too, and each follows the other.
	uniform := cmp.Or(obj.At(c.Body, "iamConfiguration", "uniformBucketLevelAccess", "enabled"), obj.At(c.Body, "iamConfiguration", "bucketPolicyOnly", "enabled"),
		obj.At(body, "iamConfiguration", "uniformBucketLevelAccess", "enabled"), any(false))
	obj.Assign(body, uniform, "iamConfiguration", "uniformBucketLevelAccess", "enabled")
	obj.Assign(body, uniform, "iamConfiguration", "bucketPolicyOnly", "enabled")
	obj.Fill(body, obj.Map{
		"generation": strconv.FormatInt(c.Now.UnixNano(), 10), "storageClass": "STANDARD",
		"iamConfiguration": obj.Map{"publicAccessPrevention": "inherited"}, "softDeletePolicy": obj.Map{"retentionDurationSeconds": "604800"},
	})
	for _, policy := range [...]string{"softDeletePolicy", "retentionPolicy"} {
		if body[policy] != nil && !reflect.DeepEqual(body[policy], old[policy]) {
			obj.Assign(body, fake.Timestamp(c.Now), policy, "effectiveTime")
		}
	}
	if reflect.DeepEqual(body["lifecycle"], obj.Map{}) {
		delete(body, "lifecycle")
	}
	return cmp.Or(applyCannedACL(c, body, "predefinedAcl", "acl"), applyCannedACL(c, body, "predefinedDefaultObjectAcl", "defaultObjectAcl"))
}

func grantProjectTeams(c *api.Call, _ obj.Map) {
	project := c.Store.ProjectID(c.Query.Get("project"))
	c.Store.Edit(c.Path, func(r *store.Record) {
		r.Policy = obj.Map{"etag": fake.NewTag(), "version": obj.Number(1), "bindings": []any{
			obj.Map{"role": "roles/storage.legacyBucketOwner", "members": []any{"projectEditor:" + project, "projectOwner:" + project}},
			obj.Map{"role": "roles/storage.legacyBucketReader", "members": []any{"projectViewer:" + project}},
		}}
	})
}

func refuseFullBucket(c *api.Call, _ obj.Map) error {
	if len(c.Store.Members(c.Path+"/o")) > 0 {
		return apierr.New(apierr.Precondition, "The bucket you tried to delete is not empty.").WithStatus(http.StatusConflict).WithReason("conflict")
	}
	return nil
}

func listBuckets(c *api.Call) (any, error) {
	buckets := slices.DeleteFunc(c.Store.Members(c.Path), func(bucket store.Entry) bool {
		return bucket.Body["projectNumber"] != fake.ProjectNumber(c.Query.Get("project")) || !strings.HasPrefix(respath.Last(bucket.Path), c.Query.Get("prefix"))
	})
	return c.Page(buckets, func(r *store.Record) obj.Map { return c.View(r.Body) })
}
