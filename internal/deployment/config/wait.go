package config

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/mapping"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/value"
)

const (
	defaultWait = 10 * time.Minute
	longestWait = 24 * time.Hour
)

// Wait is metadata.waitUntil, with its timeoutSeconds.
type Wait struct {
	Timeout   time.Duration
	condition *mapping.Expression
}

// Holds evaluates the condition on a resource or an answer. As in jq, all but null and false is true.
func (w *Wait) Holds(ctx context.Context, self map[string]any) (bool, error) {
	result, err := w.condition.Eval(ctx, map[string]any{"resource": map[string]any{"self": self}})
	return err == nil && result != nil && result != false, err
}

func (n *Node) readWait(path string, given, timeout any) {
	text, isText := given.(string)
	condition, err := mapping.CompileExpression(text, mapping.Caller)
	switch {
	case !isText:
		n.mistake(path, `must be a jq expression, such as .resource.self.status == "RUNNING"`)
	case document.Refers(text):
		n.mistake(path, "cannot hold a reference or a secret")
	case err != nil:
		n.mistake(path, "%v", err)
	case !condition.ReadsSelf():
		n.mistake(path, "does not read .resource.self, which is the resource or the answer, so it would never change")
	default:
		n.Wait = &Wait{condition: condition, Timeout: n.readTimeout(timeout)}
	}
}

func (n *Node) readTimeout(given any) time.Duration {
	if given == nil {
		return defaultWait
	}
	number, _ := given.(json.Number)
	seconds, err := number.Int64()
	if limit := int64(longestWait / time.Second); err != nil || seconds < 1 || seconds > limit {
		n.mistake("metadata.timeoutSeconds", "must be a whole number from 1 to %d, not %s", limit, value.Encode(given))
	}
	return time.Duration(seconds) * time.Second
}

// WaitOn returns the node's wait if it has one that its type allows. An instance's passes over the other types.
func (n *Node) WaitOn(t *provider.Type) *Wait {
	if n.Wait == nil {
		return nil
	}
	asks := t.Binding().ReadOnly() && !slices.Equal(n.RuntimePolicy, []string{RunOnDelete})
	reads := t.Kind() == binding.Resource && t.Can(binding.Get) && t.Traits().Each() == "" && t.Traits().SecretVersion() == nil
	if !asks && !reads {
		return nil
	}
	return n.Wait
}

// CheckWait refuses a wait of the resource's own that would do nothing.
func (n *Node) CheckWait(t *provider.Type) model.Faults {
	if n.Wait == nil || n.Metadata["waitUntil"] == nil || n.WaitOn(t) != nil {
		return nil
	}
	return n.Invalidf("metadata.waitUntil", "takes a resource that can be read, or an action that only reads; "+
		"put it on such an action, which depends on %s", n.Name)
}
