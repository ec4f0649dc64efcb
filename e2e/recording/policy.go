package recording

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// Policy is what a log shows of one resource's IAM policy: a read, then writes.
type Policy struct {
	read   *Exchange
	writes []*Exchange
}

// Policies finds the policies that a log reads and then only adds members to, or takes those away again.
func Policies(log []*Exchange) []*Policy {
	var policies []*Policy
	byResource := map[string]*Policy{}
	for _, e := range log {
		resource := text(e.parameters)
		switch p := byResource[resource]; {
		case !e.succeeded():
		case e.is("getIamPolicy") && p == nil:
			byResource[resource] = &Policy{read: e}
			policies = append(policies, byResource[resource])
		case e.is("setIamPolicy") && p != nil:
			p.writes = append(p.writes, e)
		}
	}
	return slices.DeleteFunc(policies, func(p *Policy) bool {
		return len(p.writes) == 0 || slices.ContainsFunc(p.writes, func(w *Exchange) bool {
			kept := grantsOf(policyIn(w))
			return slices.ContainsFunc(slices.Collect(maps.Keys(grantsOf(p.read.Answer))), func(key string) bool { return kept[key] == nil })
		})
	})
}

func policyIn(e *Exchange) map[string]any {
	if wrapped, ok := e.Request["policy"].(map[string]any); ok {
		return wrapped
	}
	return e.Request
}

// grantsOf gives each member of a policy as a grant's properties, by their JSON.
func grantsOf(policy map[string]any) map[string]map[string]any {
	grants := map[string]map[string]any{}
	bindings, _ := policy["bindings"].([]any)
	for _, binding := range bindings {
		members, _ := valueAt(binding, "members").([]any)
		for _, member := range members {
			grant := with(map[string]any{"role": valueAt(binding, "role"), "member": member}, "condition", valueAt(binding, "condition"))
			key, _ := json.Marshal(leavesOf(grant))
			grants[string(key)] = grant
		}
	}
	return grants
}

// Type is the name that a config gives a grant on the policy.
func (p *Policy) Type() string {
	return typeName(p.read, "virtual."+p.read.method.Collection.Name+".iamMemberBinding")
}

// Configs gives, for each recorded write, the grants that it holds beyond those of the first read.
func (p *Policy) Configs() [][]Resource {
	configs := make([][]Resource, len(p.writes))
	had, names := grantsOf(p.read.Answer), map[string]string{}
	for i, w := range p.writes {
		configs[i] = []Resource{}
		for key, grant := range grantsOf(policyIn(w)) {
			if had[key] == nil {
				names[key] = cmp.Or(names[key], "grant"+strconv.Itoa(len(names)))
				maps.Copy(grant, p.read.placeProperties())
				configs[i] = append(configs[i], Resource{Name: names[key], Type: p.Type(), Properties: grant})
			}
		}
	}
	return configs
}

// Upstream plays the policy. Each Verdict is on the next recorded write.
func (p *Policy) Upstream() *Upstream {
	return &Upstream{script: &policyScript{Policy: p, held: p.read.Answer, ahead: p.writes}}
}

type policyScript struct {
	*Policy
	held  map[string]any
	ahead []*Exchange
}

func (s *policyScript) answer(call *Exchange) (*Exchange, error) {
	recorded := s.read
	if call.writes() {
		recorded = s.ahead[0]
	}
	switch {
	case call.Method != recorded.Method || call.Host != recorded.Host || call.target() != recorded.target():
		return nil, fmt.Errorf("%w; it has %s", errNoEquivalent, recorded)
	case !call.writes() && strings.Contains(text(recorded.Query)+text(recorded.Request), "3") && !strings.Contains(text(call.Query)+text(call.Request), "3"):
		return nil, errors.New("the recorded read asks for version 3")
	case !call.writes():
	case (call.Request["policy"] == nil) != (recorded.Request["policy"] == nil) || policyIn(call)["etag"] != s.held["etag"]:
		return nil, fmt.Errorf("the body is %v, and %v in the recording", call.Request, recorded.Request)
	case same(keysOf(policyIn(call)), keysOf(policyIn(recorded))):
		s.held = recorded.Answer
	default: // the gateway may take several writes to get there
		s.held = policyIn(call)
	}
	return &Exchange{Status: http.StatusOK, Answer: s.held}, nil
}

func keysOf(policy map[string]any) string { return text(slices.Sorted(maps.Keys(grantsOf(policy)))) }

func (s *policyScript) outstanding() error {
	want := s.ahead[0].Answer
	if s.ahead = s.ahead[min(1, len(s.ahead)-1):]; keysOf(s.held) != keysOf(want) {
		return fmt.Errorf("the policy holds %s, and %s in the recording", keysOf(s.held), keysOf(want))
	}
	return nil
}
