package policy

import (
	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/provider/binding"
)

var actions = map[binding.Verb]Action{
	binding.Create: Create, binding.Update: Update, binding.Delete: Delete, binding.SetPolicy: SetPolicy, "": Call,
}

// WriteOf gives a proposal as rules see it, for a caller in a project.
func WriteOf(p crud.Proposal, project, caller string) Write {
	w := Write{
		Type: p.Resource.Type, Action: actions[p.Verb], Name: p.Resource.Identity.String(),
		Project: project, Deployment: p.Resource.Deployment, Caller: caller, Resource: p.Body, Old: p.Live,
	}
	if r := p.Resource; (p.Verb == binding.Create || p.Verb == binding.Update) && r.Type.Kind() == binding.Resource {
		// A name may be what a rule is about: an entry of an access list is named after its member.
		w.Resource = r.Type.Binding().WithIdentity(p.Body, p.Live, r.Identity)
	}
	for _, binding := range p.Grants {
		grant := Grant{Role: binding.Role, Member: binding.Member}
		if binding.Condition != nil {
			grant.Condition = binding.Condition.Expression
		}
		w.Grants = append(w.Grants, grant)
	}
	return w
}
