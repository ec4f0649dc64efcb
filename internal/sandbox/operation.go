package sandbox

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

const longestWait = 2 * time.Minute

// effect is what happens to a resource when its operation ends.
type effect struct {
	Changes object `json:"changes,omitempty"`
	Remove  bool   `json:"remove,omitempty"`
	// Rollout is the Cloud Run resource as this operation wrote it. It decides the operation's outcome.
	Rollout *rollout `json:"rollout,omitempty"`
}

// operation is a change that takes time. Key and Target are the store's keys of itself and of its resource.
type operation struct {
	Key    string    `json:"key"`
	Region string    `json:"region,omitempty"` // of the host that must be polled
	Target string    `json:"target"`
	Due    time.Time `json:"due"`
	Done   bool      `json:"done,omitempty"`
	Effect effect    `json:"effect,omitzero"`
	// Answer is what a poll returns now, and Ending what changes in it when the operation is due.
	Answer object `json:"answer"`
	Ending object `json:"ending,omitempty"`
}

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
func (c *call) operationDialect() dialect {
	switch schema := c.responseSchema(); {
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

// conclude answers a write to c.path: with an operation that ends in the effect, if the method returns
// one, and else with the resource. The result is nil for a delete.
func (c *call) conclude(e effect, result object) (any, error) {
	op := &operation{Target: c.store.key(c.path), Effect: e}
	switch c.operationDialect() {
	case longRunning:
		c.describeLongRunning(op, result)
	case computeDialect:
		c.describeCompute(op, result)
	case sqlDialect:
		c.describeSQL(op)
	case containerDialect:
		c.describeContainer(op)
	case dnsDialect:
		c.describeDNS(op)
	case noOperation:
		if !c.validateOnly() {
			c.store.apply(op)
		}
		if schema := c.responseSchema(); schema.SchemaName() != c.resourceSchema().SchemaName() {
			return pick(result, schema.Names()...), nil
		}
		return c.view(with(result, nil)), nil
	}
	return c.start(op), nil
}

// start stores an operation and returns its first answer. One that only validates is done, and not kept.
func (c *call) start(op *operation) object {
	if c.validateOnly() {
		return with(op.Answer, op.Ending)
	}
	op.Due = c.now.Add(c.timing.Rollout)
	c.store.begin(op)
	return op.Answer
}

// later changes a resource once the rollout time has passed, for APIs that show no operation.
func (c *call) later(path string, changes object) {
	c.start(&operation{Key: "later:" + uuid.NewString(), Target: c.store.key(path), Effect: effect{Changes: changes}})
}

func (c *call) endTime() string { return timestamp(c.now.Add(c.timing.Rollout)) }

func (c *call) describeLongRunning(op *operation, result object) {
	name := c.operationName(uuid.NewString())
	response := emptyMessage()
	if len(result) > 0 {
		response = with(c.view(result), c.typeURL(c.resourceSchema().SchemaName()))
	}
	op.Key, op.Region = c.store.key(name), c.region
	op.Answer = object{"name": name, "metadata": c.typeURL("OperationMetadata")}
	op.Ending = object{"done": true, "response": response}
}

func emptyMessage() object { return object{"@type": "type.googleapis.com/google.protobuf.Empty"} }

func (c *call) typeURL(message string) object {
	return object{"@type": fmt.Sprintf("type.googleapis.com/google.cloud.%s.%s.%s", c.api.doc.Name, c.api.doc.Version, message)}
}

// operationName puts an operation under the nearest ancestor of c.path at which the API serves operations.
func (c *call) operationName(id string) string {
	for path := c.path; path != ""; path = parentPath(path) {
		for _, name := range [...]string{path + "/operations/" + id, path + "/locations/global/operations/" + id} {
			r := c.reader(name)
			if r != nil && len(r.template)-r.prefix == strings.Count(name, "/")+1 && r.template[len(r.template)-2] == "operations" && r.sibling("create") == nil {
				return name
			}
		}
	}
	return "operations/" + id
}

func (c *call) describeCompute(op *operation, result object) {
	project, name := "projects/"+c.project(), fmt.Sprintf("operation-%d-%s", c.now.UnixMilli(), uuid.NewString()[:18])
	op.Answer = object{
		"kind": c.api.doc.Name + "#operation", "id": newDigits(19), "name": name, "operationType": c.route.Name,
		"status": "RUNNING", "progress": number(0), "user": caller, "targetLink": c.url(c.path),
		"insertTime": timestamp(c.now), "startTime": timestamp(c.now),
	}
	if r := c.lookup(c.path); r != nil {
		result = r.Body
	}
	assign(op.Answer, result["id"], "targetId")
	scope := project + "/global"
	if c.project() == "" {
		scope = "locations/global"
	}
	for _, field := range [...]string{"zone", "region"} {
		if location := segmentAfter(c.path, field+"s"); location != "" {
			scope = project + "/" + field + "s/" + location
			op.Answer[field] = c.url(scope)
		}
	}
	op.Key, op.Answer["selfLink"] = c.store.key(scope+"/operations/"+name), c.url(scope+"/operations/"+name)
	op.Ending = object{"status": "DONE", "progress": number(100), "endTime": c.endTime()}
}

// describeSQL fills in an operation of Cloud SQL, and marks its instance as busy.
func (c *call) describeSQL(op *operation) {
	name, instance := uuid.NewString(), segmentAfter(c.path, "instances")
	path, target := "projects/"+c.project()+"/operations/"+name, "projects/"+c.project()+"/instances/"+instance
	op.Key = c.store.key(path)
	op.Answer = object{
		"kind": "sql#operation", "name": name, "operationType": c.operationType(), "status": "PENDING", "user": caller,
		"insertTime": timestamp(c.now), "selfLink": c.url(path), "targetId": instance, "targetLink": c.url(target), "targetProject": c.project(),
	}
	op.Ending = object{"status": "DONE", "startTime": timestamp(c.now), "endTime": c.endTime()}
	if c.store.resource(target) != nil {
		c.store.edit(target, func(r *record) { r.BusyUntil = c.now.Add(c.timing.Rollout) })
	}
}

func (c *call) describeContainer(op *operation) {
	name := fmt.Sprintf("operation-%d-%s", c.now.UnixMilli(), uuid.NewString())
	path, location := c.operationName(name), segmentAfter(c.path, "locations")
	op.Key = c.store.key(path)
	op.Answer = object{
		"name": name, "operationType": c.operationType(), "status": "RUNNING", "zone": location, "location": location,
		"startTime": timestamp(c.now), "selfLink": c.url(path), "targetLink": c.url(c.path),
	}
	op.Ending = object{"status": "DONE", "endTime": c.endTime()}
}

func (c *call) describeDNS(op *operation) {
	id := newDigits(16)
	op.Key = c.store.key(c.path + "/operations/" + id)
	op.Answer = object{"kind": "dns#operation", "id": id, "status": "pending", "startTime": timestamp(c.now), "type": "UPDATE", "user": caller}
	op.Ending = object{"status": "done"}
}

// operationType picks the value of the operation's enum that fits the method, such as CREATE_USER.
func (c *call) operationType() string {
	verb := strings.ToUpper(strings.NewReplacer("insert", "create", "patch", "update").Replace(c.route.Name))
	noun := strings.ToUpper(strings.TrimSuffix(lastSegment(parentPath(c.path)), "s"))
	return cmp.Or(firstAmong(c.responseSchema().Child("operationType").Enum(), verb+"_"+noun, verb), "UPDATE")
}

// finishDue ends the operations whose time has come. Nothing runs between calls.
func (s *store) finishDue(now time.Time) {
	for len(s.due) > 0 && !s.due[0].due.After(now) {
		r := s.records[s.due[0].key]
		s.due = s.due[1:]
		if r == nil || r.Operation.Done {
			continue
		}
		op := *r.Operation
		service, _, _ := strings.Cut(op.Target, "/")
		s.section(service).apply(&op)
		op.Answer, op.Done, op.Ending, op.Effect = with(op.Answer, op.Ending), true, nil, effect{}
		s.put(op.Key, &record{Operation: &op})
	}
}

// targetPath returns the path of the operation's resource.
func (op *operation) targetPath() string {
	_, path, _ := strings.Cut(op.Target, "/")
	return path
}

// begin keeps an operation until it is due. Its resource is busy meanwhile.
func (s section) begin(op *operation) {
	s.store.put(op.Key, &record{Operation: op})
	if s.store.resource(op.Target) != nil {
		s.store.edit(op.Target, func(r *record) { r.BusyUntil = op.Due })
	}
}

// apply makes an operation's effect happen.
func (s section) apply(op *operation) {
	path := op.targetPath()
	if op.Effect.Rollout != nil {
		op.Ending = s.store.finishRollout(s, path, op)
	}
	if op.Effect.Changes != nil {
		s.amend(path, op.Effect.Changes)
	}
	if op.Effect.Remove {
		s.remove(path)
	}
}

func (c *call) findOperation(path string) (*operation, error) {
	r := c.store.get(path)
	if r == nil || r.Operation == nil || r.Operation.Region != "" && r.Operation.Region != c.region {
		return nil, failure(codeNotFound, "The operation '%s' was not found", plainPath(path))
	}
	return r.Operation, nil
}

func (c *call) operationAnswer(op *operation) object {
	if c.api.viewOperation != nil {
		return c.api.viewOperation(c, op)
	}
	return op.Answer
}

func getOperation(c *call) (any, error) {
	op, err := c.findOperation(c.path)
	if err != nil {
		return nil, err
	}
	return c.operationAnswer(op), nil
}

func waitOperation(c *call) (any, error) {
	op, err := c.findOperation(c.target())
	if err != nil {
		return nil, err
	}
	if c.waitUntil.IsZero() {
		timeout, _ := time.ParseDuration(text(c.body, "timeout")) // absent, it is zero
		c.waitUntil = c.now.Add(min(cmp.Or(timeout, longestWait), longestWait))
	}
	if !op.Done && c.now.Before(c.waitUntil) {
		return nil, &notYet{until: slices.MinFunc([]time.Time{op.Due, c.waitUntil}, time.Time.Compare)}
	}
	return c.operationAnswer(op), nil
}

func listOperations(c *call) (any, error) {
	return c.page(c.store.operations(c.path), func(r *record) object { return c.operationAnswer(r.Operation) })
}

// operationHandler returns the handler for a method of an API's operations, or nil for any other.
func operationHandler(r *route) handler {
	if !strings.HasSuffix(strings.ToLower(r.Collection.Name), "operations") || r.sibling("create") != nil {
		return nil
	}
	switch r.Name {
	case "get":
		return getOperation
	case "wait":
		return waitOperation
	case "list":
		return listOperations
	}
	return func(*call) (any, error) { return object{}, nil }
}
