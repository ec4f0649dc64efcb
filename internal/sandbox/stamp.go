package sandbox

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/dm-gateway/gateway/internal/discovery"
)

// keepOutputs carries over what the server set, at any depth outside lists.
func (f *fieldFacts) keepOutputs(body, old object, schema *discovery.Field, where string) {
	for key, value := range old {
		if field := schema.Child(key); f.outputOnly(pathTo(where, key), field) {
			body[key] = cloneValue(value)
		} else if nested := child(body, key); nested != nil {
			f.keepOutputs(nested, child(value), field, pathTo(where, key))
		}
	}
}

// stamp sets the times, ids and versions that most APIs keep, where the schema has them.
func (c *call) stamp(body, old object, schema *discovery.Field) {
	set := func(name, value string) {
		if schema.Has(name) && schema.Child(name).Type() == "string" {
			body[name] = value
		}
	}
	once := func(name, value string) {
		if old != nil {
			value = text(old, name)
		}
		if value != "" {
			set(name, value)
		}
	}
	now := func(name string) string {
		if schema.Child(name).Format() == "int64" || schema.Child(name).Format() == "uint64" {
			return strconv.FormatInt(c.now.UnixMilli(), 10)
		}
		return timestamp(c.now)
	}
	for _, name := range [...]string{"createTime", "creationTime", "creationTimestamp", "timeCreated"} {
		once(name, now(name))
	}
	for _, name := range [...]string{"updateTime", "updated", "lastModifiedTime"} {
		set(name, now(name))
	}
	once("uid", uuid.NewString())
	if strings.HasSuffix(schema.Child("id").Format(), "int64") {
		once("id", newDigits(19))
	}
	set("etag", newTag())
	set("fingerprint", newTag())
	set("labelFingerprint", tag(digest(child(body, "labels"))))
	if c.api.legacy {
		set("kind", c.kindName(schema))
	}
}

// kindName is the value of the older APIs' kind field, such as compute#network.
func (c *call) kindName(schema *discovery.Field) string {
	return cmp.Or(c.api.kindPrefix, c.api.doc.Name) + "#" + uncapitalised(schema.SchemaName())
}

// readyState returns the change that marks a new resource as ready. If it is made by an operation, the body
// says meanwhile that it is being made.
func (c *call) readyState(body object) object {
	schema, slow := c.resourceSchema(), c.operationDialect() != noOperation
	for _, name := range [...]string{"state", "status", "lifecycleState"} {
		values := schema.Child(name).Enum()
		ready := firstAmong(values, "ACTIVE", "READY", "RUNNING", "RUNNABLE", "ENABLED")
		if ready == "" || body[name] != nil || !c.serverSets(name) {
			continue
		}
		body[name] = ready
		if early := firstAmong(values, "CREATING", "PROVISIONING", "PENDING_CREATE", "DEPLOY_IN_PROGRESS", "DEPLOYING"); slow && early != "" {
			body[name] = early
			return object{name: ready}
		}
	}
	return nil
}

func firstAmong(values []string, wanted ...string) string {
	for _, value := range wanted {
		if slices.Contains(values, value) {
			return value
		}
	}
	return ""
}
