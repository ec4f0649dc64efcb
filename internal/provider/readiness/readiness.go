// Package readiness tells whether a resource has caught up with its last write.
package readiness

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/rules"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/value"
)

// State says whether a resource has caught up with its last write.
type State string

// The states. Gone is a resource that a read still returns but that counts as absent.
const (
	Ready   State = "READY"
	Pending State = "PENDING"
	Failed  State = "FAILED"
	Gone    State = "GONE"
)

// Summary is what every resource says of itself, whatever its API.
type Summary struct {
	State        State
	Reason, ETag string
}

// A Reader summarizes the resources of one type.
type Reader struct {
	typeName     string
	rules        *rules.Rules
	address      *address.Address
	precondition definition.Precondition
}

// New takes the type's name for its messages.
func New(typeName string, said *rules.Rules, form *address.Address, precondition definition.Precondition) *Reader {
	return &Reader{typeName: typeName, rules: said, address: form, precondition: precondition}
}

// Summarize reads a resource's state and etag.
func (r *Reader) Summarize(ctx context.Context, id address.Identity, body map[string]any) (Summary, error) {
	summary := Summary{State: Ready, ETag: cmp.Or(r.precondition.In(body), tree.ScalarText(body["etag"]))}
	if r.rules.StateExpr == nil {
		return summary, nil
	}
	self := make(map[string]any, len(r.rules.Readiness.Fields))
	for _, name := range r.rules.Readiness.Fields {
		self[name] = body[name]
	}
	in := address.MappingInput(address.Subject{}, r.address.ValuesOf(id), self)
	state, err := rules.Evaluate(ctx, r.rules.StateExpr, in)
	summary.State = State(tree.ScalarText(state))
	if err == nil && !slices.Contains([]State{Ready, Pending, Failed, Gone}, summary.State) {
		err = fmt.Errorf("it gave %s, not READY, PENDING, FAILED or GONE", value.Encode(state))
	}
	if err == nil && summary.State != Ready {
		var reason any
		reason, err = rules.Evaluate(ctx, r.rules.ReasonExpr, in)
		summary.Reason = tree.ScalarText(reason)
	}
	if err != nil {
		return Summary{}, fmt.Errorf("readiness of %s: %w", r.typeName, err)
	}
	return summary, nil
}

// summaryFields names the top-level fields that a summary needs.
func (r *Reader) summaryFields() []string {
	head, _, _ := strings.Cut(r.precondition.Field, ".")
	names := []string{"etag", head}
	if r.rules.Readiness != nil {
		names = append(names, r.rules.Readiness.Fields...)
	}
	return names
}

// SummarizeJSON is Summarize for an answer that is passed on as it came.
func (r *Reader) SummarizeJSON(ctx context.Context, id address.Identity, answer []byte) (Summary, error) {
	body, err := document.PickJSON(answer, r.summaryFields())
	if err != nil {
		return Summary{}, fmt.Errorf("the answer for %s is not a JSON object: %w", id, err)
	}
	return r.Summarize(ctx, id, body)
}

// Generation returns the count of a resource's writes, where its API keeps one beside its status.
func Generation(body map[string]any) string { return tree.TextAt(body, "metadata.generation") }
