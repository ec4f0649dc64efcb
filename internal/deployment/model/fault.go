package model

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/document"
)

// Fault is one reason why an operation or plan failed.
type Fault struct {
	// Code is Deployment Manager's where it had one.
	Code     string `json:"code"`
	Resource string `json:"resource,omitempty"`
	Type     string `json:"type,omitempty"`
	// Position is the file and line of the mistake; Path is the field within the resource.
	Position string `json:"position,omitempty"`
	Path     string `json:"path,omitempty"`
	Message  string `json:"message"`
	Hint     string `json:"hint,omitempty"`
	// Call is the upstream call that failed, if one did.
	Call *FailedCall `json:"call,omitempty"`
}

// FailedCall is an upstream call and its answer.
type FailedCall struct {
	Status     int    `json:"status"`
	Code       string `json:"code,omitempty"`
	MethodID   string `json:"methodId,omitempty"`
	HTTPMethod string `json:"httpMethod,omitempty"`
	URL        string `json:"url,omitempty"`
}

// The codes of faults. Those from CodeStopped on are the gateway's own.
const (
	CodeResourceError     = "RESOURCE_ERROR"
	CodeExpansion         = "MANIFEST_EXPANSION_USER_ERROR"
	CodeExpansionCPU      = "MANIFEST_EXPANSION_TOO_MUCH_CPU"
	CodeExpansionMemory   = "MANIFEST_EXPANSION_TOO_MUCH_MEMORY"
	CodeExpansionWallTime = "MANIFEST_EXPANSION_TOO_MUCH_WALL_TIME"
	CodeConditionNotMet   = "CONDITION_NOT_MET"
	CodeCycle             = "CYCLIC_REFERENCES"
	CodeReferenceNotFound = "REFERENCE_VALUE_NOT_FOUND"
	CodeNoUpdateMethod    = "NO_METHOD_TO_UPDATE_FIELD"
	CodeNoAccessControl   = "NO_METHOD_TO_UPDATE_ACCESS_CONTROL"
	CodeInternal          = "INTERNAL_ERROR"
	CodeStopped           = "OPERATION_STOPPED"
	CodeOwnedElsewhere    = "RESOURCE_OWNED_ELSEWHERE"
	CodeDataLoss          = "DATA_LOSS_NOT_PREVIEWED"
	CodeStalePlan         = "PLAN_OUT_OF_DATE"
	CodeShutDown          = "API_SHUT_DOWN"
	CodeWaitTimeout       = "WAIT_TIMED_OUT"
	CodePlanExpired       = "PLAN_EXPIRED"
	CodeApprovalRequired  = "APPROVAL_REQUIRED"
	CodePolicyViolation   = "POLICY_VIOLATION"
	CodeOutcomeUnknown    = "OUTCOME_UNKNOWN"
	CodeProtected         = "RESOURCE_PROTECTED"
	CodeNoEffect          = "CHANGE_HAD_NO_EFFECT"
	CodeOverBudget        = "MEMORY_BUDGET_EXCEEDED"
	CodeCrashed           = "OPERATION_CRASHED"
)

// Uncoded stands for the code of an error that has none, such as a mistake on the command line.
const Uncoded = "ERROR"

// Error gives the place, the cause and what to do, on one line.
func (f Fault) Error() string {
	var parts []string
	for _, part := range []string{f.Position, f.Resource, f.Path, f.Message} {
		if part != "" {
			parts = append(parts, part)
		}
	}
	text := strings.Join(parts, ": ")
	if f.Hint != "" {
		text += " (" + f.Hint + ")"
	}
	return text
}

// Faults is every reason for one failure.
type Faults []Fault

// ProblemFaults gives the mistakes in a file one code.
func ProblemFaults(code string, problems document.Problems) Faults {
	faults := make(Faults, len(problems))
	for i, problem := range problems {
		faults[i] = Fault{Code: code, Position: problem.Position.String(), Path: problem.Path, Message: problem.Message}
	}
	return faults
}

// InSettings is for an error from one of the operator's files. It keeps the mistakes there from being taken for a config's.
func InSettings(err error) error {
	if problems, ok := errors.AsType[document.Problems](err); ok {
		return ProblemFaults(Uncoded, problems)
	}
	return err
}

func (f Faults) Error() string {
	lines := make([]string, len(f))
	for i, fault := range f {
		lines[i] = fault.Error()
	}
	return strings.Join(lines, "\n")
}

// MaxReported bounds an operation's errors and its warnings; its steps have them all.
const MaxReported = 200

// Abridged keeps the first faults, and counts the rest.
func (f Faults) Abridged() Faults {
	if more := len(f) - MaxReported; more > 0 {
		return append(slices.Clip(f[:MaxReported]), Fault{Code: CodeConditionNotMet, Message: fmt.Sprintf("and %d more errors", more)})
	}
	return f
}

// Protected words the refusal to delete a resource, at the given fault's place.
func Protected(at Fault, name, why string) Fault {
	at.Code = CodeProtected
	at.Message = name + " is protected: " + why
	at.Hint = "lift that in an update that keeps the resource, or let the resource go with --delete-policy=ABANDON"
	return at
}

// OverBudget is the fault of work that the memory budget can never admit.
func OverBudget(refusal *budget.TooLargeError) Fault {
	return Fault{Code: CodeOverBudget, Message: refusal.Error()}
}
