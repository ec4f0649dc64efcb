package lro

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/google/uuid"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/fake"
	"github.com/dm-gateway/gateway/internal/sandbox/ident"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

type dialect int

const (
	noOperation dialect = iota
	longRunning
	computeDialect
	sqlDialect
	containerDialect
	dnsDialect
)

// operationDialect tells from its schema which kind of operation the method answers with.
func operationDialect(c *api.Call) dialect {
	switch schema := c.ResponseSchema(); {
	case schema.Has("done") && schema.Has("name") && schema.Has("error"):
		return longRunning
	case !strings.HasSuffix(schema.SchemaName(), "Operation") || !schema.Has("status"):
		return noOperation
	case schema.Has("targetProject"):
		return sqlDialect
	case schema.Has("insertTime"):
		return computeDialect
	case schema.Has("zoneContext"):
		return dnsDialect
	}
	return containerDialect
}

func describeLongRunning(c *api.Call, op *store.Operation, result obj.Map) {
	name := operationName(c, uuid.NewString())
	response := EmptyMessage()
	if len(result) > 0 {
		response = obj.With(c.View(result), c.TypeURL(c.ResourceSchema().SchemaName()))
	}
	op.Key, op.Region = c.Store.Key(name), c.Region
	op.Answer = obj.Map{"name": name, "metadata": c.TypeURL("OperationMetadata")}
	op.Ending = obj.Map{"done": true, "response": response}
}

// EmptyMessage is the response of an operation that has nothing to show.
func EmptyMessage() obj.Map { return obj.Map{"@type": "type.googleapis.com/google.protobuf.Empty"} }

// operationName puts an operation under the nearest ancestor of c.Path at which the API serves operations.
func operationName(c *api.Call, id string) string {
	for path := c.Path; path != ""; path = respath.Parent(path) {
		for _, name := range [...]string{path + "/operations/" + id, path + "/locations/global/operations/" + id} {
			if r := c.Reader(name); r != nil && r.SpellsOut(name) && r.Sibling("create") == nil {
				return name
			}
		}
	}
	return "operations/" + id
}

func describeCompute(c *api.Call, op *store.Operation, result obj.Map) {
	project, name := "projects/"+c.Project(), fmt.Sprintf("operation-%d-%s", c.Now.UnixMilli(), uuid.NewString()[:18])
	op.Answer = obj.Map{
		"kind": c.API.Doc.Name + "#operation", "id": fake.NewDigits(19), "name": name, "operationType": c.Route.Name,
		"status": "RUNNING", "progress": obj.Number(0), "user": fake.Caller, "targetLink": c.URL(c.Path),
		"insertTime": fake.Timestamp(c.Now), "startTime": fake.Timestamp(c.Now),
	}
	if r := c.Lookup(c.Path); r != nil {
		result = r.Body
	}
	obj.Assign(op.Answer, result["id"], "targetId")
	scope := project + "/global"
	if c.Project() == "" {
		scope = "locations/global"
	}
	for _, field := range [...]string{"zone", "region"} {
		if location := respath.After(c.Path, field+"s"); location != "" {
			scope = project + "/" + field + "s/" + location
			op.Answer[field] = c.URL(scope)
		}
	}
	op.Key, op.Answer["selfLink"] = c.Store.Key(scope+"/operations/"+name), c.URL(scope+"/operations/"+name)
	op.Ending = obj.Map{"status": "DONE", "progress": obj.Number(100), "endTime": EndTime(c)}
}

// DescribeSQL fills in an operation of Cloud SQL, and marks its instance as busy.
func DescribeSQL(c *api.Call, op *store.Operation) {
	name, instance := uuid.NewString(), respath.After(c.Path, "instances")
	path, target := "projects/"+c.Project()+"/operations/"+name, "projects/"+c.Project()+"/instances/"+instance
	op.Key = c.Store.Key(path)
	op.Answer = obj.Map{
		"kind": "sql#operation", "name": name, "operationType": operationType(c), "status": "PENDING", "user": fake.Caller,
		"insertTime": fake.Timestamp(c.Now), "selfLink": c.URL(path), "targetId": instance, "targetLink": c.URL(target), "targetProject": c.Project(),
	}
	op.Ending = obj.Map{"status": "DONE", "startTime": fake.Timestamp(c.Now), "endTime": EndTime(c)}
	if c.Store.Resource(target) != nil {
		c.Store.Edit(target, func(r *store.Record) { r.BusyUntil = c.Now.Add(c.Timing.Rollout) })
	}
}

func describeContainer(c *api.Call, op *store.Operation) {
	name := fmt.Sprintf("operation-%d-%s", c.Now.UnixMilli(), uuid.NewString())
	path, location := operationName(c, name), c.Location()
	op.Key = c.Store.Key(path)
	op.Answer = obj.Map{
		"name": name, "operationType": operationType(c), "status": "RUNNING", "zone": location, "location": location,
		"startTime": fake.Timestamp(c.Now), "selfLink": c.URL(path), "targetLink": c.URL(c.Path),
	}
	op.Ending = obj.Map{"status": "DONE", "endTime": EndTime(c)}
}

func describeDNS(c *api.Call, op *store.Operation) {
	id := fake.NewDigits(16)
	op.Key = c.Store.Key(c.Path + "/operations/" + id)
	op.Answer = obj.Map{"kind": "dns#operation", "id": id, "status": "pending", "startTime": fake.Timestamp(c.Now), "type": "UPDATE", "user": fake.Caller}
	op.Ending = obj.Map{"status": "done"}
}

// operationType picks the value of the operation's enum that fits the method, such as CREATE_USER.
func operationType(c *api.Call) string {
	verb := strings.ToUpper(strings.NewReplacer("insert", "create", "patch", "update").Replace(c.Route.Name))
	noun := strings.ToUpper(strings.TrimSuffix(respath.Collection(c.Path), "s"))
	return cmp.Or(ident.FirstAmong(c.ResponseSchema().Child("operationType").Enum(), verb+"_"+noun, verb), "UPDATE")
}
