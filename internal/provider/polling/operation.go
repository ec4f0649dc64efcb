// Package polling reads the operations that writes answer with, in each dialect, and builds the calls that follow them.
package polling

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/mapping"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/provider/rules"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/upstream"
	"github.com/dm-gateway/gateway/internal/value"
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
func operationSchema(m *binding.Method) *discovery.Field {
	for _, schema := range []*discovery.Field{m.ResponseSchema, m.ResponseSchema.Child("operation")} {
		if isOperation(schema) && m.Writes() {
			return schema
		}
	}
	return nil
}

func asyncRule(m *binding.Method) *rules.Async {
	for _, rule := range slices.Backward(m.Owner.Rules.Async) {
		if m.Writes() && (rule.Methods.Matches(m.Name, m.HttpMethod) || m.MatchesAsVerb(rule.Methods)) {
			return &rule
		}
	}
	return nil
}

// Read reads the answer to the method, or to a poll that followed it. It returns nil if the method
// answers at once.
func Read(ctx context.Context, m *binding.Method, s address.Subject, answer map[string]any) (*Operation, error) {
	if rule := asyncRule(m); rule != nil {
		return describedOperation(ctx, m, rule, s, answer)
	}
	schema := operationSchema(m)
	if schema == nil {
		return nil, nil
	}
	if inner, ok := answer["operation"].(map[string]any); ok && schema != m.ResponseSchema {
		answer = inner
	}
	op := &Operation{Target: cmp.Or(tree.TextAt(answer, "targetLink"), tree.TextAt(answer, "metadata.target"))}
	op.Done = answer["done"] == true || strings.EqualFold(tree.ScalarText(answer["status"]), "done")
	switch {
	case op.Done:
		op.Err = upstream.ErrorFromOperation(answer)
		if response, ok := answer["response"].(map[string]any); ok {
			op.Result = tree.Without(response, tree.PathOf(`["@type"]`))
		}
	case schema.Has("done"):
		op.Path = longRunningPath(m, tree.ScalarText(answer["name"]))
	default:
		op.Path = withScope(m, s, statusPath(m, s, answer))
	}
	return op, nil
}

// describedOperation reads an answer by a provider's asyncOptions.
func describedOperation(ctx context.Context, m *binding.Method, rule *rules.Async, s address.Subject, answer map[string]any) (*Operation, error) {
	var firstErr error
	read := func(expression *mapping.Expression) any {
		given, err := rules.Evaluate(ctx, expression, answer)
		firstErr = cmp.Or(firstErr, err)
		return given
	}
	holds := func(given any) bool { return given != nil && given != false && given != "" }
	op := &Operation{Target: tree.ScalarText(read(rule.Target)), Done: holds(read(rule.Finished))}
	if holds(read(rule.Failed)) {
		var messages []string
		for _, diagnostic := range rule.Diagnostics {
			if given := read(diagnostic); given != nil {
				messages = append(messages, cmp.Or(tree.ScalarText(given), string(value.Encode(given))))
			}
		}
		message := cmp.Or(strings.Join(messages, "; "), "the operation's failCondition holds")
		op.Done, op.Err = true, upstream.ErrorFromOperation(map[string]any{"error": map[string]any{"code": json.Number("2"), "message": message}})
	}
	if link := tree.ScalarText(read(rule.Link)); !op.Done && link != "" {
		var err error
		op.Path, err = belowRoot(m.Owner, s, link)
		firstErr = cmp.Or(firstErr, err)
	}
	if firstErr != nil {
		return nil, fmt.Errorf("asyncOptions of %s: %w", m.Id, firstErr)
	}
	return op, nil
}

// belowRoot turns a polling link into a path. One that leads away from the API is refused, because the
// provider's credentials would go with it.
func belowRoot(bound *binding.Binding, s address.Subject, link string) (string, error) {
	text, err := bound.RootAt(s.Identity.Location)
	if err != nil {
		return "", err
	}
	root, err := url.Parse(text)
	if err != nil {
		return "", fault.Invalid("%q is not a URL", text)
	}
	resolved, err := root.Parse(link)
	if err != nil || !strings.HasPrefix(resolved.String(), text) {
		return "", &upstream.Error{
			Status: http.StatusBadGateway, Code: "UNKNOWN", Message: fmt.Sprintf("the polling link %q is not below %s", link, text),
		}
	}
	return strings.TrimPrefix(resolved.String(), text), nil
}
