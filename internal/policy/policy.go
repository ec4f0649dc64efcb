// Package policy holds writes to the operator's rules, which are written in CEL. It makes no calls.
package policy

import (
	"fmt"
	"slices"
	"time"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/binding"
)

// Action is what a write does.
type Action string

// The actions, as rules spell them. A replacement is a Delete and a Create.
const (
	Create Action = "CREATE"
	Update Action = "UPDATE"
	Delete Action = "DELETE"
	// Call is an action or a custom verb.
	Call Action = "CALL"
	// SetPolicy changes only an IAM policy.
	SetPolicy Action = "SET_POLICY"
)

// Write is a change that is planned, or about to be made.
type Write struct {
	// Type is the action's own for a Call.
	Type   *provider.Type
	Action Action
	// Name is the full name of the resource that is written, or whose IAM policy is.
	Name string
	// Project is the id of the project that the resource is in. With a number or nothing, every rule applies.
	Project            string
	Deployment, Caller string
	// Resource is the body as it will be, after mappings and the merge. It is the request for a Call, and may be
	// the new policy for SetPolicy. Old is what a read returns now, if anything.
	Resource, Old map[string]any
	// Grants are being added, besides those that Resource has and Old lacks.
	Grants []Grant
	// Unknown, if set, tells the texts that stand for values which are not known yet.
	Unknown func(text string) bool
}

func (w *Write) isUnknown(text string) bool { return w.Unknown != nil && w.Unknown(text) }

// Violation is a rule that a write breaks.
type Violation struct {
	Rule, Message string
	// Field is the part of the body that the rule reads, if there is one such part.
	Field document.Path
	// Grant is the one at fault, for a rule on grants.
	Grant *Grant
}

// String gives the rule and its message, after the code, which gcloud would not show.
func (v Violation) String() string {
	if v.Grant != nil {
		return fmt.Sprintf("POLICY_VIOLATION: %s for %s breaks the rule %s: %s", v.Grant.Role, v.Grant.Member, v.Rule, v.Message)
	}
	return fmt.Sprintf("POLICY_VIOLATION: it breaks the rule %s: %s", v.Rule, v.Message)
}

// Verdict is all that the rules say of one write.
type Verdict struct {
	Denials, Warnings []Violation
	// Deferred names the rules that depend on a value which is not known yet.
	Deferred []string
}

// Set is a folder's rules, compiled. It is safe for concurrent use. A nil Set allows everything.
type Set struct {
	onGrants []*rule
	onTypes  []*rule
	byAPI    map[string][]*rule
	waivers  map[string][]waiver // by the rule's name
}

// Check judges a write. One that was judged with unknown values must be judged again just before it is made.
func (s *Set) Check(w Write, now time.Time) Verdict {
	if s == nil || w.Type.Binding().ReadOnly() {
		return Verdict{}
	}
	h := hearing{set: s, write: &w, now: now}
	family := w.Type.Family()
	leavesBody := family.API != "" && (w.Action == SetPolicy || onlyGrants(w.Type))
	if !leavesBody {
		h.checkBody(family)
	}
	if w.Action != Delete && len(s.onGrants) > 0 {
		h.checkGrants()
	}
	return h.verdict
}

func onlyGrants(t *provider.Type) bool {
	return t.Kind() == binding.Grant || t.Action() != nil && t.Action().Name == string(binding.SetPolicy)
}

// hearing is one call of Check.
type hearing struct {
	set       *Set
	write     *Write
	now       time.Time
	variables map[string]any
	verdict   Verdict
}

func (h *hearing) checkBody(family provider.Family) {
	typeName := h.write.Type.Name()
	var evaluated, avoided []*rule
	candidates := h.set.byAPI[family.API]
	if family.API == "" {
		candidates = h.set.onTypes
	}
	for _, r := range candidates {
		switch {
		case !r.guards(family) || !h.concerns(r):
		case r.typeName == typeName:
			evaluated = append(evaluated, r)
			h.evaluate(r, nil)
		default:
			avoided = append(avoided, r)
		}
	}
	for _, r := range avoided {
		if !slices.ContainsFunc(evaluated, r.hasSameName) {
			evaluated = append(evaluated, r)
			h.breach(r, Violation{Message: fmt.Sprintf("the rule is for %s, and writing through %s would get round it", r.typeName, typeName)})
		}
	}
}

func (h *hearing) checkGrants() {
	grants := addedGrants(h.write)
	for _, r := range h.set.onGrants {
		if len(grants) > 0 && h.concerns(r) {
			for i := range grants {
				h.evaluate(r, &grants[i])
			}
		}
	}
}

// concerns leaves deletions to the rules that read the action, so that what breaks a rule can still be removed.
func (h *hearing) concerns(r *rule) bool {
	w := h.write
	return (w.Action != Delete || r.readsAction) && (w.isUnknown(w.Project) || r.covers(w.Project))
}

func (h *hearing) evaluate(r *rule, grant *Grant) {
	if h.variables == nil {
		h.variables = variablesOf(h.write)
	}
	if grant != nil {
		h.variables[grantVariable] = valueOf(grant.fields(), h.write)
	}
	switch result, err := r.evaluate(h.variables); {
	case err != nil:
		h.breach(r, Violation{Message: fmt.Sprintf("%s (It cannot be evaluated: %v.)", r.message, err), Field: r.field, Grant: grant})
	case result == broken:
		h.breach(r, Violation{Message: r.message, Field: r.field, Grant: grant})
	case result == undecided:
		h.postpone(r)
	}
}

// breach notes a violation, unless it is waived or may yet turn out to be.
func (h *hearing) breach(r *rule, v Violation) {
	w, waivers := h.write, h.set.waivers[r.name]
	if w.isUnknown(w.Project) && r.projects != nil || w.isUnknown(w.Name) && len(waivers) > 0 {
		h.postpone(r)
		return
	}
	ended := ""
	for _, waiver := range waivers {
		switch {
		case !matches(waiver.resource, w.Name):
		case h.now.Before(waiver.lastDay.AddDate(0, 0, 1)):
			return
		default:
			ended = fmt.Sprintf(" (Its waiver ended on %s.)", waiver.lastDay.Format(time.DateOnly))
		}
	}
	v.Rule, v.Message = r.name, v.Message+ended
	if r.warns {
		h.verdict.Warnings = append(h.verdict.Warnings, v)
	} else {
		h.verdict.Denials = append(h.verdict.Denials, v)
	}
}

func (h *hearing) postpone(r *rule) {
	if !slices.Contains(h.verdict.Deferred, r.name) {
		h.verdict.Deferred = append(h.verdict.Deferred, r.name)
	}
}
