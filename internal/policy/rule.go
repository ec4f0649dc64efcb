package policy

import (
	"path"
	"slices"
	"time"

	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/address"
)

// rule is one entry of a policy file, compiled.
type rule struct {
	*condition
	name, message string
	// projects is nil for all.
	projects []string
	// typeName and family are empty for a rule on grants.
	typeName string
	family   provider.Family
	warns    bool
}

func (r *rule) hasSameName(other *rule) bool { return r.name == other.name }

// guards reports whether a type of the rule's API could do what the rule is about.
func (r *rule) guards(writer provider.Family) bool {
	sameMethod := r.family.Method == "" || r.family.Method == writer.Method
	return writer.Collection == "" || writer.Collection == r.family.Collection && sameMethod
}

// covers errs towards the rule: a project's number must not be a way round a pattern on ids.
func (r *rule) covers(project string) bool {
	return r.projects == nil || project == "" || address.IsNumber(project) ||
		slices.ContainsFunc(r.projects, func(pattern string) bool { return matches(pattern, project) })
}

// waiver lifts the rules of one name from some resources.
type waiver struct {
	resource string
	lastDay  time.Time
}

func matches(pattern, name string) bool {
	matched, _ := path.Match(pattern, name) // Load has checked the pattern
	return matched
}
