package provider

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/mapping"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// Operation is the progress of a write, in whichever dialect the API told it.
type Operation struct {
	// Path is where to poll, below the API's root on the host that was written to.
	Path string
	Done bool
	// Err is why a finished operation failed.
	Err *upstream.Error
	// Result is the operation's response, and Target a link to what it wrote. Either may be absent.
	Result map[string]any
	Target string
}

// isOperation recognises google.longrunning, and the dialects that have a status which becomes DONE.
func isOperation(schema *discovery.Field) bool {
	states := schema.Child("status").Enum()
	return schema.Has("done") && schema.Has("name") && schema.Has("error") ||
		slices.Contains(states, "done") ||
		strings.HasSuffix(schema.SchemaName(), "Operation") && slices.Contains(states, "DONE")
}

// operationSchema is the schema of the method's operations; nil if it has none.
func (m *Method) operationSchema() *discovery.Field {
	for _, schema := range []*discovery.Field{m.response, m.response.Child("operation")} {
		if isOperation(schema) && m.Writes() {
			return schema
		}
	}
	return nil
}

func (m *Method) asyncRule() *asyncRule {
	for _, rule := range slices.Backward(m.owner.rules.async) {
		if m.Writes() && (rule.methods.Matches(m.Name, m.HttpMethod) || m.matchesAsVerb(rule.methods)) {
			return &rule
		}
	}
	return nil
}

// Operation reads the answer to the method, or to a poll that followed it. It returns nil if the method
// answers at once.
func (m *Method) Operation(ctx context.Context, s Subject, answer map[string]any) (*Operation, error) {
	if rule := m.asyncRule(); rule != nil {
		return m.describedOperation(ctx, rule, s, answer)
	}
	schema := m.operationSchema()
	if schema == nil {
		return nil, nil
	}
	if inner, ok := answer["operation"].(map[string]any); ok && schema != m.response {
		answer = inner
	}
	op := &Operation{Target: cmp.Or(textAt(answer, "targetLink"), textAt(answer, "metadata.target"))}
	op.Done = answer["done"] == true || strings.EqualFold(scalarText(answer["status"]), "done")
	switch {
	case op.Done:
		op.Err = upstream.ErrorFromOperation(answer)
		if response, ok := answer["response"].(map[string]any); ok {
			op.Result = without(response, pathOf(`["@type"]`))
		}
	case schema.Has("done"):
		op.Path = m.longRunningPath(scalarText(answer["name"]))
	default:
		op.Path = m.withScope(s, m.statusPath(s, answer))
	}
	return op, nil
}

// pollers are the API's methods that read an operation of this method's kind.
func (m *Method) pollers() []*discovery.Method {
	want := m.operationSchema().SchemaName()
	var found []*discovery.Method
	for _, collection := range m.owner.edition.Collections() {
		for _, name := range []string{"get", "getOperation", "getOperations"} {
			if get := collection.Methods[name]; get != nil && get.Response != nil && get.Response.Ref == want {
				found = append(found, get)
			}
		}
	}
	return found
}

// longRunningPath puts the operation's name below the version that serves operations.
func (m *Method) longRunningPath(name string) string {
	if name == "" {
		return ""
	}
	if !strings.Contains(name, "/") {
		name = "operations/" + name
	}
	for _, poller := range m.pollers() {
		if prefix, ok := strings.CutSuffix(poller.Path, "{+name}"); ok {
			return prefix + name
		}
	}
	segments := strings.Split(flatPath(m.Method), "/")
	version := slices.IndexFunc(segments, versionSegment().MatchString)
	return strings.Join(append(segments[:version+1], name), "/")
}

// statusPath rebuilds the path of an operation that has a short name. Its selfLink tells the scope, but may
// name another host, so it is never called as it is.
func (m *Method) statusPath(s Subject, answer map[string]any) string {
	t, link := m.owner, scalarText(answer["selfLink"])
	v, best := t.valuesOf(s.Identity), ""
	for _, poller := range m.pollers() {
		flat := flatPath(poller)
		if own := t.address.slot(locationKey); own != nil && own.kind == "locations" && !strings.Contains(flat, "/locations/") {
			continue // an older path family, which the link may still name
		}
		if found := matchTemplate("{+root}/"+flat, link); found != nil {
			return fill(flat, func(name string) string { return found[name] })
		}
		variables, keys, complete := variablesOf(flat), t.address.bind(flat), true
		known := map[string]string{}
		for _, variable := range variables {
			known[variable.name] = v[keys[variable.name]]
			if isLocationKind(variable.kind) {
				own := cmp.Or(scalarText(answer[singular(variable.kind)]), v[keys[variable.name]])
				if variable.kind != "locations" && (answer["zone"] != nil || answer["region"] != nil) {
					own = scalarText(answer[singular(variable.kind)])
				}
				known[variable.name] = lastPart(own, "/")
			} else if variable.kind == projectsKind {
				known[variable.name] = cmp.Or(s.Identity.Project, s.Project)
			}
		}
		if len(variables) > 0 {
			known[variables[len(variables)-1].name] = cmp.Or(scalarText(answer["name"]), scalarText(answer["id"]))
		}
		path := fill(flat, func(name string) string { complete = complete && known[name] != ""; return known[name] })
		if complete && strings.Count(path, "/") > strings.Count(best, "/") {
			best = path
		}
	}
	return best
}

// withScope adds the parent to the path of an operation that is in no project, whose poller takes it in the query.
func (m *Method) withScope(s Subject, path string) string {
	poller, _ := m.pollerOf(path)
	parent := cmp.Or(scalarText(s.Properties[scopeParameter]), scalarText(s.Properties["parent"]), s.Parent)
	if poller == nil || parent == "" || poller.Parameters[scopeParameter].Location != "query" {
		return path
	}
	return path + "?" + url.Values{scopeParameter: {parent}}.Encode()
}

const scopeParameter = "parentId"

// describedOperation reads an answer by a provider's asyncOptions.
func (m *Method) describedOperation(ctx context.Context, rule *asyncRule, s Subject, answer map[string]any) (*Operation, error) {
	var firstErr error
	read := func(expression *mapping.Expression) any {
		value, err := evaluate(ctx, expression, answer)
		firstErr = cmp.Or(firstErr, err)
		return value
	}
	holds := func(value any) bool { return value != nil && value != false && value != "" }
	op := &Operation{Target: scalarText(read(rule.target)), Done: holds(read(rule.finished))}
	if holds(read(rule.failed)) {
		var messages []string
		for _, diagnostic := range rule.diagnostics {
			if value := read(diagnostic); value != nil {
				messages = append(messages, cmp.Or(scalarText(value), string(encode(value))))
			}
		}
		message := cmp.Or(strings.Join(messages, "; "), "the operation's failCondition holds")
		op.Done, op.Err = true, upstream.ErrorFromOperation(map[string]any{"error": map[string]any{"code": number("2"), "message": message}})
	}
	if link := scalarText(read(rule.link)); !op.Done && link != "" {
		var err error
		op.Path, err = m.owner.belowRoot(s, link)
		firstErr = cmp.Or(firstErr, err)
	}
	if firstErr != nil {
		return nil, fmt.Errorf("asyncOptions of %s: %w", m.Id, firstErr)
	}
	return op, nil
}

// belowRoot turns a polling link into a path. One that leads away from the API is refused, because the
// provider's credentials would go with it.
func (t *Type) belowRoot(s Subject, link string) (string, error) {
	text, err := t.root(s.Identity.Location)
	if err != nil {
		return "", err
	}
	root, err := parseURL(text)
	if err != nil {
		return "", err
	}
	resolved, err := root.Parse(link)
	if err != nil || !strings.HasPrefix(resolved.String(), text) {
		return "", &upstream.Error{
			Status: http.StatusBadGateway, Code: "UNKNOWN", Message: fmt.Sprintf("the polling link %q is not below %s", link, text),
		}
	}
	return strings.TrimPrefix(resolved.String(), text), nil
}

// PollRequest reads the operation at a path that Operation gave. With wait, and where the API can, the call
// lasts until the operation ends or some seconds pass; blocking says whether it will.
func (m *Method) PollRequest(ctx context.Context, s Subject, path string, wait bool) (request *Request, blocking bool, err error) {
	poller, err := m.pollerOf(path)
	if err != nil {
		return nil, false, err
	}
	d := m.draft(Subject{Project: s.Project, Identity: s.Identity}, nil)
	mappings, err := m.mappings()
	if err != nil {
		return nil, false, err
	}
	// Headers follow the write to its polls, as do the parameters that every method is given.
	mappings = filter(slices.Concat(mappings, m.owner.rules.mappings), func(given *mapping.Mapping) bool {
		spec := given.Spec()
		return isAt(spec, mapping.Header) && (m.takes(given) || given.Matches("get", http.MethodGet)) ||
			isAt(spec, mapping.Query) && spec.MethodMatch == "" && slices.Contains(m.owner.rules.mappings, given)
	})
	if err := mapping.Apply(ctx, mappings, m.owner.input(s, d.values, nil), d.Request); err != nil {
		return nil, false, err
	}
	httpMethod, id := http.MethodGet, m.Id
	var body []byte
	if m.asyncRule() == nil {
		plain, rawQuery, _ := strings.Cut(path, "?")
		if query, _ := url.ParseQuery(rawQuery); query.Has(scopeParameter) {
			d.Query.Set(scopeParameter, query.Get(scopeParameter))
		}
		path = escapeSegments(plain)
	} else if len(d.Query) > 0 && strings.Contains(path, "?") {
		path, d.Query = path+"&"+d.Query.Encode(), nil
	}
	if poller != nil {
		id = poller.Id
		if waiter := poller.Collection.Methods["wait"]; wait && waiter != nil && strings.HasPrefix(waiter.Path, poller.Path) {
			blocking, httpMethod, id = true, waiter.HttpMethod, waiter.Id
			path += strings.TrimPrefix(waiter.Path, poller.Path)
			if m.owner.edition.RequestSchema(waiter).Has("timeout") {
				body = []byte(`{"timeout":"30s"}`)
			}
		}
	}
	if request, err = d.address(httpMethod, path, body); err == nil {
		request.MethodID, request.Repeatable, request.polls = id, true, true
	}
	return request, blocking, err
}

// pollerOf finds the method that serves a path, which may have come back from a caller. A long-running
// operation can be polled even when the description lists no such method.
func (m *Method) pollerOf(path string) (*discovery.Method, error) {
	plain, _, _ := strings.Cut(path, "?")
	if m.asyncRule() != nil && isPlainPath(strings.TrimSuffix(plain, "/")) {
		return nil, nil
	}
	if schema := m.operationSchema(); schema != nil && isPlainPath(plain) && !strings.Contains(lastPart(plain, "/"), ":") {
		for _, poller := range m.pollers() {
			if found := matchTemplate(flatPath(poller), plain); found != nil {
				return poller, nil
			}
		}
		if schema.Has("done") && strings.Contains("/"+plain, "/operations/") {
			return nil, nil
		}
	}
	return nil, Invalid("%q is not an operation of %s", path, m.Id)
}
