package generic

import (
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/fake"
	"github.com/dm-gateway/gateway/internal/sandbox/ident"
	"github.com/dm-gateway/gateway/internal/sandbox/lro"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
)

// stamp sets the times, ids and versions that most APIs keep, where the schema has them.
func stamp(c *api.Call, body, old obj.Map, schema *discovery.Field) {
	set := func(name, value string) {
		if schema.Has(name) && schema.Child(name).Type() == "string" {
			body[name] = value
		}
	}
	once := func(name, value string) {
		if old != nil {
			value = obj.Text(old, name)
		}
		if value != "" {
			set(name, value)
		}
	}
	now := func(name string) string {
		if schema.Child(name).Format() == "int64" || schema.Child(name).Format() == "uint64" {
			return strconv.FormatInt(c.Now.UnixMilli(), 10)
		}
		return fake.Timestamp(c.Now)
	}
	for _, name := range [...]string{"createTime", "creationTime", "creationTimestamp", "timeCreated"} {
		once(name, now(name))
	}
	for _, name := range [...]string{"updateTime", "updated", "lastModifiedTime"} {
		set(name, now(name))
	}
	once("uid", uuid.NewString())
	if strings.HasSuffix(schema.Child("id").Format(), "int64") {
		once("id", fake.NewDigits(19))
	}
	set("etag", fake.NewTag())
	set("fingerprint", fake.NewTag())
	set("labelFingerprint", fake.Tag(fake.Digest(obj.Child(body, "labels"))))
	if c.API.Legacy {
		set("kind", c.KindName(schema))
	}
}

// readyState returns the change that marks a new resource as ready. If it is made by an operation, the body
// says meanwhile that it is being made.
func readyState(c *api.Call, body obj.Map) obj.Map {
	schema, slow := c.ResourceSchema(), lro.TakesTime(c)
	for _, name := range [...]string{"state", "status", "lifecycleState"} {
		values := schema.Child(name).Enum()
		ready := ident.FirstAmong(values, "ACTIVE", "READY", "RUNNING", "RUNNABLE", "ENABLED")
		if ready == "" || body[name] != nil || !serverSets(c, name) {
			continue
		}
		body[name] = ready
		if early := ident.FirstAmong(values, "CREATING", "PROVISIONING", "PENDING_CREATE", "DEPLOY_IN_PROGRESS", "DEPLOYING"); slow && early != "" {
			body[name] = early
			return obj.Map{name: ready}
		}
	}
	return nil
}
