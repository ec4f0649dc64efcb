package sandbox

import (
	"cmp"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

const storageService = "storage" + googleDomain

func storageBehaviour() *behaviour {
	return &behaviour{
		legacy: true, envelope: withReasons, linkHost: sharedHost,
		missing: func(c *call, path string) error {
			if c.lookup("b/"+segmentAfter(path, "b")) == nil {
				return failure(codeNotFound, "The specified bucket does not exist.")
			}
			return failure(codeNotFound, "Not Found")
		},
		exists: func(*call, string) error {
			return failure(codeExists, "Your previous request to create the named bucket succeeded and you already own it.").withReason("conflict")
		},
		stale: func(*call, string) error {
			return conditionNotMet("At least one of the pre-conditions you specified did not hold.")
		},
		view: viewAccessLists,
		kinds: map[string]*kind{
			"buckets": {id: bucketName, complete: completeBucket, created: grantProjectTeams, inUse: refuseFullBucket},
			"notifications": {id: serverNumbered, complete: func(c *call, body, _ object) error {
				body["id"] = lastSegment(c.path)
				if topic := text(body, "topic"); !strings.HasPrefix(topic, "//") {
					body["topic"] = "//pubsub" + googleDomain + "/" + topic
				}
				return nil
			}},
		},
		methods: map[string]handler{"buckets.list": listBuckets},
	}
}

func bucketName(_ *call, sent object) (string, error) {
	name := text(sent, "name")
	if len(name) < 3 || len(name) > 222 || strings.Trim(name, "-_.") != name || strings.HasPrefix(name, "goog") ||
		strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "" {
		return "", invalid("Invalid bucket name: '%s'", name)
	}
	return name, nil
}

func completeBucket(c *call, body, old object) error {
	if at(old, "retentionPolicy", "isLocked") == true && integer(body, "retentionPolicy", "retentionPeriod") < integer(old, "retentionPolicy", "retentionPeriod") {
		return failure(codeDenied, "Cannot reduce retention duration of a locked Retention Policy for bucket '%s'.", lastSegment(c.path))
	}
	location := strings.ToUpper(cmp.Or(text(body, "location"), text(old, "location"), "US"))
	body["id"], body["location"], body["metageneration"] = lastSegment(c.path), location, strconv.Itoa(integer(old, "metageneration")+1)
	body["projectNumber"] = cmp.Or(text(old, "projectNumber"), c.store.projectNumber(c.query.Get("project")))
	body["locationType"] = "region"
	if !strings.Contains(location, "-") {
		body["locationType"] = "multi-region"
		fill(body, object{"rpo": "DEFAULT"})
	}
	// Uniform access has an older name too, and each follows the other.
	uniform := cmp.Or(at(c.body, "iamConfiguration", "uniformBucketLevelAccess", "enabled"), at(c.body, "iamConfiguration", "bucketPolicyOnly", "enabled"),
		at(body, "iamConfiguration", "uniformBucketLevelAccess", "enabled"), any(false))
	assign(body, uniform, "iamConfiguration", "uniformBucketLevelAccess", "enabled")
	assign(body, uniform, "iamConfiguration", "bucketPolicyOnly", "enabled")
	fill(body, object{
		"generation": strconv.FormatInt(c.now.UnixNano(), 10), "storageClass": "STANDARD",
		"iamConfiguration": object{"publicAccessPrevention": "inherited"}, "softDeletePolicy": object{"retentionDurationSeconds": "604800"},
	})
	for _, policy := range [...]string{"softDeletePolicy", "retentionPolicy"} {
		if body[policy] != nil && !reflect.DeepEqual(body[policy], old[policy]) {
			assign(body, timestamp(c.now), policy, "effectiveTime")
		}
	}
	if reflect.DeepEqual(body["lifecycle"], object{}) {
		delete(body, "lifecycle")
	}
	return cmp.Or(applyCannedACL(c, body, "predefinedAcl", "acl"), applyCannedACL(c, body, "predefinedDefaultObjectAcl", "defaultObjectAcl"))
}

func grantProjectTeams(c *call, _ object) {
	project := c.store.projectID(c.query.Get("project"))
	c.store.edit(c.path, func(r *record) {
		r.Policy = object{"etag": newTag(), "version": number(1), "bindings": []any{
			object{"role": "roles/storage.legacyBucketOwner", "members": []any{"projectEditor:" + project, "projectOwner:" + project}},
			object{"role": "roles/storage.legacyBucketReader", "members": []any{"projectViewer:" + project}},
		}}
	})
}

func refuseFullBucket(c *call, _ object) error {
	if len(c.store.members(c.path+"/o")) > 0 {
		return failure(codePrecondition, "The bucket you tried to delete is not empty.").withStatus(http.StatusConflict).withReason("conflict")
	}
	return nil
}

func listBuckets(c *call) (any, error) {
	buckets := slices.DeleteFunc(c.store.members(c.path), func(bucket entry) bool {
		return bucket.Body["projectNumber"] != numberOfProject(c.query.Get("project")) || !strings.HasPrefix(lastSegment(bucket.path), c.query.Get("prefix"))
	})
	return c.page(buckets, func(r *record) object { return c.view(r.Body) })
}
