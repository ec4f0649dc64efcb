package model

import "slices"

// WarnPartial says that a plan or an update leaves part of its config out.
const WarnPartial = "PARTLY_APPLIED"

// Selection picks resources, or template instances, by their names in the config.
type Selection struct {
	// Targets, if there are any, limit the plan to them and what they depend on.
	Targets []string `json:"targets,omitempty"`
	// Excludes are left out, with whatever depends on them.
	Excludes []string `json:"excludes,omitempty"`
	// Replace are made again, whether or not they have changed.
	Replace []string `json:"replace,omitempty"`
}

// Names returns every name that it has.
func (s Selection) Names() []string { return slices.Concat(s.Targets, s.Excludes, s.Replace) }
