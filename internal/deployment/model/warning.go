package model

import (
	"fmt"
	"slices"
)

// Warning is something that the user should know about an operation or plan that goes ahead.
type Warning struct {
	Code     string `json:"code"`
	Resource string `json:"resource,omitempty"`
	Message  string `json:"message"`
}

// The codes of warnings.
const (
	WarnDrift       = "DRIFT"
	WarnNotChecked  = "NOT_CHECKED"
	WarnMissing     = "REQUIRED_FIELD_MISSING"
	WarnNoBaseline  = "NO_BASELINE"
	WarnHeldBack    = "FIELD_VALUE_IGNORED"
	WarnAcquired    = "RESOURCE_ACQUIRED"
	WarnNotDeleted  = "RESOURCE_NOT_DELETED"
	WarnType        = "TYPE_WARNING"
	WarnValidation  = "SCHEMA_VALIDATION_IGNORED"
	WarnDataLoss    = "DATA_LOSS"
	WarnWithheld    = "VALUE_REDACTED"
	WarnExpansion   = "EXPANSION_DIFFERS"
	WarnLeftOut     = "NOT_IMPORTED"
	WarnImported    = "IMPORT_NOTE"
	WarnIneffective = "CHANGE_HAD_NO_EFFECT"
	WarnAfterUpdate = "UPDATE_NOTE"
	WarnWaiting     = "WAITING"
	WarnOutput      = "OUTPUT_CHANGES"
	WarnAccount     = "ACCOUNT_CHOSEN"
	WarnTruncated   = "TRUNCATED"
)

// Warnf returns a warning about a resource, or about the whole deployment if that is "".
func Warnf(code, resource, format string, args ...any) Warning {
	return Warning{Code: code, Resource: resource, Message: fmt.Sprintf(format, args...)}
}

// AbridgeWarnings keeps the first warnings, and counts the rest.
func AbridgeWarnings(warnings []Warning) []Warning {
	if more := len(warnings) - MaxReported; more > 0 {
		return append(slices.Clip(warnings[:MaxReported]), Warnf(WarnTruncated, "", "and %d more warnings", more))
	}
	return warnings
}
