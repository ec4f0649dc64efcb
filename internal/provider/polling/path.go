package polling

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// pollers are the API's methods that read an operation of this method's kind.
func pollers(m *binding.Method) []*discovery.Method {
	want := operationSchema(m).SchemaName()
	var found []*discovery.Method
	for _, collection := range m.Owner.API.Collections() {
		for _, name := range []string{"get", "getOperation", "getOperations"} {
			if get := collection.Methods[name]; get != nil && get.Response != nil && get.Response.Ref == want {
				found = append(found, get)
			}
		}
	}
	return found
}

// longRunningPath puts the operation's name below the version that serves operations.
func longRunningPath(m *binding.Method, name string) string {
	if name == "" {
		return ""
	}
	if !strings.Contains(name, "/") {
		name = "operations/" + name
	}
	for _, poller := range pollers(m) {
		if prefix, ok := strings.CutSuffix(poller.Path, "{+name}"); ok {
			return prefix + name
		}
	}
	segments := strings.Split(address.FlatPath(m.Method), "/")
	version := slices.IndexFunc(segments, address.VersionSegment().MatchString)
	return strings.Join(append(segments[:version+1], name), "/")
}

// statusPath rebuilds the path of an operation that has a short name. Its selfLink tells the scope, but may
// name another host, so it is never called as it is.
func statusPath(m *binding.Method, s address.Subject, answer map[string]any) string {
	bound, link := m.Owner, tree.ScalarText(answer["selfLink"])
	v, best := bound.Address.ValuesOf(s.Identity), ""
	for _, poller := range pollers(m) {
		flat := address.FlatPath(poller)
		if own := bound.Address.Slot(address.LocationKey); own != nil && own.Kind == "locations" && !strings.Contains(flat, "/locations/") {
			continue // an older path family, which the link may still name
		}
		if found := address.MatchTemplate("{+root}/"+flat, link); found != nil {
			return address.Fill(flat, func(name string) string { return found[name] })
		}
		variables, keys, complete := address.VariablesOf(flat), bound.Address.Bind(flat), true
		known := map[string]string{}
		for _, variable := range variables {
			known[variable.Name] = v[keys[variable.Name]]
			if address.IsLocationKind(variable.Kind) {
				own := cmp.Or(tree.ScalarText(answer[address.Singular(variable.Kind)]), v[keys[variable.Name]])
				if variable.Kind != "locations" && (answer["zone"] != nil || answer["region"] != nil) {
					own = tree.ScalarText(answer[address.Singular(variable.Kind)])
				}
				known[variable.Name] = address.LastPart(own, "/")
			} else if variable.Kind == address.ProjectsKind {
				known[variable.Name] = cmp.Or(s.Identity.Project, s.Project)
			}
		}
		if len(variables) > 0 {
			known[variables[len(variables)-1].Name] = cmp.Or(tree.ScalarText(answer["name"]), tree.ScalarText(answer["id"]))
		}
		path := address.Fill(flat, func(name string) string { complete = complete && known[name] != ""; return known[name] })
		if complete && strings.Count(path, "/") > strings.Count(best, "/") {
			best = path
		}
	}
	return best
}

const scopeParameter = "parentId"

// withScope adds the parent to the path of an operation that is in no project, whose poller takes it in the query.
func withScope(m *binding.Method, s address.Subject, path string) string {
	poller, _ := pollerOf(m, path)
	parent := cmp.Or(tree.ScalarText(s.Properties[scopeParameter]), tree.ScalarText(s.Properties["parent"]), s.Parent)
	if poller == nil || parent == "" || poller.Parameters[scopeParameter].Location != "query" {
		return path
	}
	return path + "?" + url.Values{scopeParameter: {parent}}.Encode()
}

// pollerOf finds the method that serves a path, which may have come back from a caller. A long-running
// operation can be polled even when the description lists no such method.
func pollerOf(m *binding.Method, path string) (*discovery.Method, error) {
	plain, _, _ := strings.Cut(path, "?")
	if asyncRule(m) != nil && address.IsPlainPath(strings.TrimSuffix(plain, "/")) {
		return nil, nil
	}
	if schema := operationSchema(m); schema != nil && address.IsPlainPath(plain) && !strings.Contains(address.LastPart(plain, "/"), ":") {
		for _, poller := range pollers(m) {
			if found := address.MatchTemplate(address.FlatPath(poller), plain); found != nil {
				return poller, nil
			}
		}
		if schema.Has("done") && strings.Contains("/"+plain, "/operations/") {
			return nil, nil
		}
	}
	return nil, fault.Invalid("%q is not an operation of %s", path, m.Id)
}
