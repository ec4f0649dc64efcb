// Package traits has the plain facts that provider files state of a type, with their defaults.
package traits

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// Traits reads the merged overrides of one type.
type Traits struct {
	said *definition.Override
	// isResource is false for an action, a grant and the like, which share a resource's overrides.
	isResource bool
}

// New takes the overrides that apply to a type, merged.
func New(said *definition.Override, isResource bool) Traits {
	return Traits{said: said, isResource: isResource}
}

// HoldsData reports whether deleting a resource of the type destroys users' data.
func (t Traits) HoldsData() bool {
	return t.isResource && definition.OrZero(t.said.HoldsData)
}

// KeptWhileUsed reports whether the API refuses to delete a resource of the type while another refers to it.
func (t Traits) KeptWhileUsed() bool {
	return t.isResource && definition.OrZero(t.said.KeptWhileUsed)
}

const defaultTimeout = 30 * time.Minute

// Timeout is the longest that one write may take to finish.
func (t Traits) Timeout() time.Duration {
	return cmp.Or(time.Duration(definition.OrZero(t.said.TimeoutSeconds))*time.Second, defaultTimeout)
}

// SettleTime is how long after its creation a resource may still seem absent. It is zero for most types.
func (t Traits) SettleTime() time.Duration {
	return time.Duration(definition.OrZero(t.said.SettleSeconds)) * time.Second
}

// PolicyVersion is the IAM policy version to read and write.
func (t Traits) PolicyVersion() int { return cmp.Or(definition.OrZero(t.said.PolicyVersion), 3) }

// Each names the property, if any, that lets one declaration stand for a list of the type's resources.
func (t Traits) Each() string { return definition.OrZero(t.said.Each) }

// AnswersInFull reports whether a create or an update is known to answer with just what a read would show.
func (t Traits) AnswersInFull() bool { return definition.OrZero(t.said.AnswersInFull) }

// Keywords are other names by which people look for the type.
func (t Traits) Keywords() []string { return t.said.Keywords }

// Referable lists the top-level fields whose values, in another resource, stand for this one.
func (t Traits) Referable() []string {
	return definition.InForce(append([]string{"selfLink", "name", "email", "uri"}, t.said.Referable...))
}

// Shutdown returns nil unless the type's end has been announced.
func (t Traits) Shutdown() *definition.Shutdown {
	if s := t.said.Shutdown; s != nil && s.Date != "" {
		return s
	}
	return nil
}

// SecretVersion returns nil unless the type's resources are the values of a secret.
func (t Traits) SecretVersion() *definition.SecretVersion {
	if !t.isResource || definition.OrZero(t.said.SecretVersion) == (definition.SecretVersion{}) {
		return nil
	}
	return t.said.SecretVersion
}

// HasInitialGrants reports whether a new resource's policy has bindings that the server has put there.
func (t Traits) HasInitialGrants() bool { return definition.OrZero(t.said.InitialGrants) }

// IsBookkeepingGrant reports whether Google gives the role to the member for its own work.
func (t Traits) IsBookkeepingGrant(role, member string) bool {
	return slices.ContainsFunc(definition.InForce(t.said.Bookkeeping), func(entry string) bool { return definition.CoversGrant(tree.PathOf(entry), role, member) })
}

// IsServersGrant reports whether Google gives the role to the member unasked.
func (t Traits) IsServersGrant(role, member string) bool {
	return t.IsBookkeepingGrant(role, member) || slices.ContainsFunc(slices.Collect(maps.Keys(t.said.ServerDefaults)), func(path string) bool {
		return definition.CoversGrant(tree.PathOf(path), role, member)
	})
}
