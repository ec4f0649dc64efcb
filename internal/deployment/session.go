package deployment

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// session is one look at a deployment: a plan, a drift report, or a run of an operation.
type session struct {
	*Service
	crud   *crud.Client
	target Target
	// deploymentID is 0 when a deployment that does not exist yet is planned.
	deploymentID int64
	policy       Policy
	// destroying is set when the whole deployment goes, which is consent to lose its data.
	destroying bool
	// planning is set until the first write may go out.
	planning bool
	// review is the saved plan that is being applied, if one is.
	review *savedPlan
	// journal is nil when nothing is stored.
	journal *journal

	layout      template.Layout
	nodes       []*node
	byName      map[string]*node
	graph       graph
	suggestions int
	ledger      *ledger
	vault       *vault
	grown       atomic.Int64

	types     memo[provider.Name, *provider.Type]
	providers memo[string, customProvider]
	objects   memo[readKey, *crud.Object]
	policies  memo[string, *crud.Policy]
	numbers   memo[string, string]

	mu       sync.Mutex
	warnings []Warning
}

func (s *Service) newSession(ctx context.Context, t Target, deploymentID int64, policy Policy) (*session, error) {
	records, err := s.records(ctx, deploymentID)
	if err != nil {
		return nil, err
	}
	vault, err := s.newVault(ctx, s.pool.For(t.Actor), t.Project)
	if err != nil {
		return nil, err
	}
	for _, r := range records {
		vault.remember(r)
	}
	return &session{
		Service: s, crud: s.pool.For(t.Actor), target: t, deploymentID: deploymentID, policy: policy,
		planning: true, ledger: newLedger(records), vault: vault,
	}, nil
}

// The codes of warnings.
const (
	warnDrift       = "DRIFT"
	warnHeldBack    = "FIELD_VALUE_IGNORED"
	warnIneffective = "CHANGE_HAD_NO_EFFECT"
	warnAcquired    = "RESOURCE_ACQUIRED"
	warnAbandoned   = "RESOURCE_NOT_DELETED"
	warnType        = "TYPE_WARNING"
	warnValidation  = "SCHEMA_VALIDATION_IGNORED"
	warnDataLoss    = "DATA_LOSS"
	warnMore        = "TRUNCATED"
)

func (s *session) warn(code, resource, format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.warnings = append(s.warnings, Warning{Code: code, Resource: resource, Message: fmt.Sprintf(format, args...)})
}

// explain turns the failure of one resource into faults that hold no secret or password.
func (s *session) explain(err error, name, typeName string, field *provider.Field, properties map[string]any) Faults {
	var faults Faults
	if !errors.As(err, &faults) {
		faults = Faults{faultOf(err)}
	}
	var passwords masker
	passwords.maskBody(properties, field)
	clean := func(text string) string { return passwords.scrub(s.vault.scrub(text)) }
	explained := make(Faults, len(faults))
	for i, f := range faults {
		f.Resource, f.Type, f.Message, f.Hint = name, typeName, clean(f.Message), clean(f.Hint)
		if f.Call != nil {
			call := *f.Call
			call.URL = clean(call.URL)
			f.Call = &call
		}
		explained[i] = f
	}
	return explained
}

func faultOf(err error) Fault {
	var (
		fault   Fault
		refused *RequestError
		call    *upstream.Error
	)
	switch {
	case errors.As(err, &fault):
		return fault
	case errors.As(err, &refused):
		return Fault{Code: CodeConditionNotMet, Message: err.Error()}
	case errors.As(err, &call):
		message := strings.TrimSpace(strings.Replace(err.Error(), call.Hint, "", 1))
		return Fault{Code: CodeResourceError, Message: message, Hint: call.Hint, Call: &FailedCall{
			Status: call.Status, Code: call.Code, MethodID: call.MethodID, HTTPMethod: call.HTTPMethod, URL: call.URL,
		}}
	}
	return Fault{Code: CodeResourceError, Message: err.Error()}
}

func isGone(err error) bool { return upstream.KindOf(err) == upstream.NotFound }

// mayHaveHappened reports whether a write that returned an error could still take effect.
func mayHaveHappened(err error) bool {
	var call *upstream.Error
	return errors.As(err, &call) && call.OutcomeUnknown ||
		errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}

// refusedForGood reports whether a write that returned an error has ended: it was turned down, or
// it was accepted and failed. Otherwise its intent must stay in the journal.
func refusedForGood(err error, sent *intent) bool {
	return errors.Is(err, crud.ErrFailed) || !sent.accepted && !mayHaveHappened(err)
}
