package kinds

import (
	"slices"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/config"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/value"
)

func TestMatch(t *testing.T) {
	body := map[string]any{"displayName": "Pager"}
	onDelete := []string{config.RunOnDelete}
	topicIn := func(project string) address.Identity {
		return address.Identity{Project: project, Collection: "topics", ID: "t"}
	}
	var records []*state.Record
	for _, r := range []state.Record{
		{Name: "web", Key: "services/web", Family: "services"},
		{Name: "renamed-by-server", Key: "keys/123", RequestedKey: "keys/tier"},
		{Name: "by-number", Key: "42/topics/t", Identity: topicIn("42"), UID: "uid=1"},
		{Name: "pager", Key: "channels/1", Family: "channels", Applied: body},
		{Name: "kept", Key: "channels/2", Family: "channels", Applied: body},
		{Name: "kept", Key: "grant"},
		{Name: "reader", Key: "grant"},
		{Name: "bye", Kind: state.KindAction, Type: "publish", Properties: body, RuntimePolicy: onDelete},
	} {
		records = append(records, new(r.After(state.Found)))
	}
	node := func(name string) *config.Node { return &config.Node{Resource: template.Resource{Name: name}} }
	call := func(name, typeName string, policy []string) *config.Node {
		n := node(name)
		n.TypeName = typeName
		n.RuntimePolicy = policy
		return n
	}
	fromNew := engine.Follows{New: true}
	unknownID := address.Identity{ID: value.NewUnknown("$(ref.a.name)").StandIn()}

	for name, c := range map[string]struct {
		kind engine.Kind
		want engine.Want
		// found has the candidates' names, with "?" after one that takes a read.
		found string
	}{
		"identity decides":                   {resource{}, engine.Want{Node: node("site"), Key: "services/web"}, "web"},
		"a name alone does not":              {resource{}, engine.Want{Node: node("web"), Key: "services/other"}, ""},
		"the name that was asked for":        {resource{}, engine.Want{Node: node("tier"), Key: "keys/tier"}, "renamed-by-server"},
		"its project by id":                  {resource{}, engine.Want{Node: node("t"), Key: "p/topics/t", Identity: topicIn("p")}, "by-number?"},
		"another project's number":           {resource{}, engine.Want{Node: node("t"), Key: "43/topics/t", Identity: topicIn("43")}, ""},
		"an id still to come":                {resource{}, engine.Want{Node: node("web"), Unknown: true, Identity: unknownID}, "web"},
		"an id from something new":           {resource{}, engine.Want{Node: node("web"), Family: "services", Unknown: true, Identity: unknownID, Follows: fromNew}, ""},
		"a server's id, by name":             {resource{}, engine.Want{Node: node("pager"), Family: "channels"}, "pager"},
		"a server's id, in another place":    {resource{}, engine.Want{Node: node("pager"), Family: "elsewhere", Body: body}, ""},
		"a server's id, renamed":             {resource{}, engine.Want{Node: node("alarm"), Family: "channels", Body: body}, "pager"},
		"a server's id, renamed and edited":  {resource{}, engine.Want{Node: node("alarm"), Family: "channels"}, ""},
		"a list, by its body":                {recordList{}, engine.Want{Node: node("alarm"), Key: "list", Family: "channels", Body: body, Members: []address.Identity{{}}}, "pager"},
		"a claim prefers its own record":     {grant{}, engine.Want{Node: node("kept"), Key: "grant"}, "kept reader"},
		"a claim takes no other resource's":  {grant{}, engine.Want{Node: node("second"), Key: "grant"}, "reader"},
		"an edited claim is new":             {service{}, engine.Want{Node: node("reader"), Key: "other"}, ""},
		"a claim still to come":              {grant{}, engine.Want{Node: node("reader")}, "reader"},
		"a claim on something new":           {grant{}, engine.Want{Node: node("reader"), Follows: fromNew}, ""},
		"an action, by name":                 {action{}, engine.Want{Node: node("bye")}, "bye"},
		"a renamed action runs again":        {action{}, engine.Want{Node: call("so-long", "publish", nil), Properties: body}, ""},
		"unless it waits for its removal":    {action{}, engine.Want{Node: call("so-long", "publish", onDelete), Properties: body}, "bye"},
		"and calls the same method":          {action{}, engine.Want{Node: call("so-long", "other", onDelete), Properties: body}, ""},
		"a provider, by its registered name": {typeProvider{}, engine.Want{Node: node("web"), Key: "keys/123"}, "renamed-by-server"},
	} {
		index := state.NewIndex(records, func(name string) bool { return name == "kept" || name == c.want.Node.Name })
		var found []string
		for candidate := range c.kind.Match(&c.want, index) {
			found = append(found, candidate.Record.Name+map[bool]string{true: "?"}[candidate.IfSameUID])
		}
		if got := strings.Join(slices.Compact(found), " "); got != c.found {
			t.Errorf("%s: got %q, want %q", name, got, c.found)
		}
	}
}
