package state

import (
	"github.com/dm-gateway/gateway/internal/crud/iam"
	"github.com/dm-gateway/gateway/internal/provider/address"
)

// Keys say which thing a record or a claim stands for. They are a released format. A resource's key is that
// of its identity.

// ActionKey is the key of an action, which only its name tells from another.
func ActionKey(name string) string { return "action:" + name }

// ServiceKey is the key of an enabled service, and of the claims on it.
func ServiceKey(id address.Identity) string { return "switch:" + id.Key() }

// ProviderKey is the key of a type provider.
func ProviderKey(project, name string) string { return "provider:" + project + "/" + name }

// GrantKey is the key of one binding in a resource's policy, and of the claims on it.
func GrantKey(policyOf address.Identity, b iam.Binding) string {
	return "grant:" + policyOf.Key() + " " + b.Key()
}

// ownedKey is the key that no other record, of any deployment, may own.
func (r *Record) ownedKey() string {
	if (r.Kind == KindResource || r.Kind == KindProvider) && !r.Unowned {
		return r.Key
	}
	return ""
}

// ClaimKeys lists what the record has claims on.
func (r *Record) ClaimKeys() (keys []string) {
	for _, g := range r.Grants {
		keys = append(keys, g.Key)
	}
	if r.Kind == KindService {
		keys = append(keys, r.Key)
	}
	return keys
}
