package recording

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
)

// equivalentOf finds the recorded write that a call of the gateway's stands for.
func (s *lifeScript) equivalentOf(call *Exchange) (*write, error) {
	if call.method == nil {
		return nil, errNoEquivalent
	}
	if s.current == nil {
		return s.create, errors.Join(s.compareAddress(call, s.create), s.compareCreate(call))
	}
	if w := s.completion; w != nil && s.current == s.create && w.method.Id == call.method.Id {
		return w, errors.Join(s.compareAddress(call, w), s.compareSetter(call, w))
	}
	if call.Method == http.MethodDelete && s.deletion != nil {
		return s.deletion, s.compareAddress(call, s.deletion)
	}
	if s.isAt(call) && call.Host == s.create.Host && call.Method != http.MethodDelete {
		for _, w := range slices.Backward(s.updates) {
			if s.isGeneral(w.Exchange) || s.oneCall {
				return w, s.compareUpdate(call, w)
			}
		}
	}
	err := fmt.Errorf("%w; its updates are %v", errNoEquivalent, s.updates)
	for _, w := range s.updates {
		if w.method.Id == call.method.Id {
			if err = errors.Join(s.compareAddress(call, w), s.compareSetter(call, w)); err == nil {
				maps.DeleteFunc(s.owed, func(_, value string) bool { return strings.Contains(call.spoken(), lastSegment(value)) })
				return w, nil
			}
		}
	}
	return nil, err
}

// compareAddress wants the same method, host and path, and no parameter of the gateway's own but those for one
// call. Only a create's parameters are in the config, so only there must all the recorded ones be sent.
func (s *lifeScript) compareAddress(call *Exchange, recorded *write) error {
	samePath := call.target() == recorded.target() || recorded.target() == s.path && s.isAt(call)
	if call.Method != recorded.Method || call.Host != recorded.Host || !samePath {
		return fmt.Errorf("the recorded call is %s", recorded)
	}
	for name := range call.method.Parameters {
		sent, want := call.Query.Get(name), recorded.Query.Get(name)
		optionalID := want == "" && sent == lastSegment(s.path)
		if !perCall.MatchString(name) && !optionalID && !same(sent, want) && (sent != "" || recorded == s.create) {
			return fmt.Errorf("the parameter %s is %q, and %q in the recording", name, sent, want)
		}
	}
	return nil
}

// compareCreate wants the same body, but for fields that are the server's or only repeat the URL. A name that
// the recording lacks is taken to be ignored.
func (s *lifeScript) compareCreate(call *Exchange) error {
	id := lastSegment(s.path)
	if strings.Contains(s.create.spoken(), id) && !strings.HasPrefix(id, scrubbed) && !strings.Contains(call.spoken(), id) {
		return fmt.Errorf("the id %s is not sent", id)
	}
	sent, want := leavesOf(call.Request), leavesOf(s.create.Request)
	repeatsURL := func(value string) bool { return value != "" && strings.Contains("/"+s.path+"/", "/"+value+"/") }
	differing := slices.DeleteFunc(slices.Concat(sent.beyond(want), want.beyond(sent)), func(path string) bool {
		asInURL := sent[path] != "" && sent[path] == s.create.parameters[path[strings.LastIndex(path, ".")+1:]]
		return asInURL || sent[path] == "" && (isServers(s.create.api.RequestSchema(s.create.method), path) || repeatsURL(lastSegment(want[path]))) ||
			want[path] == "" && (repeatsURL(sent[path]) || path == "name" && lastSegment(sent[path]) == s.Created().Name) || repeatsURL(want[path]) && repeatsURL(sent[path]) && call.Query.Encode() != ""
	})
	return differences(differing, sent, want)
}

// isServers reports whether a path is to a field that the server sets, whatever a client sends.
func isServers(schema *discovery.Field, path string) bool {
	for key := range strings.SplitSeq(path, ".") {
		if schema.Items() != nil {
			schema = schema.Items()
		} else if schema = schema.Child(key); schema.OutputOnly() || perCall.MatchString(key) {
			return true
		}
	}
	return path == "kind" || within(path, "status")
}

func differences(paths []string, sent, want leaves) error {
	if len(paths) == 0 {
		return nil
	}
	return fmt.Errorf("%s is %.200q, and %.200q in the recording (all that differs: %.300s)", paths[0], sent[paths[0]], want[paths[0]], text(paths))
}

// changes are the values that the updated config has and the resource did not.
func (l *Life) changes() leaves {
	updated, _ := l.Updated()
	want, changes := leavesOf(updated.Properties), leaves{}
	for _, path := range want.beyond(leavesOf(l.Created().Properties), leavesOf(l.firstState())) {
		if !isServers(l.schema(), path) {
			changes[path] = want[path]
		}
	}
	return changes
}

// compareUpdate judges a general update by its effect, since clients differ in how much they send back: it
// makes the changes that its body and mask hold, and all else is as it was declared or read.
func (s *lifeScript) compareUpdate(call *Exchange, recorded *write) error {
	updated, _ := s.Updated()
	sent, want := leavesOf(s.resourceIn(call)), leavesOf(updated.Properties)
	before, after := leavesOf(s.firstState()), leavesOf(s.finalState())
	mask := maskOf(call)
	for path, value := range s.owed {
		moved := strings.ContainsAny(path, "0123456789") && sent.holds(value) // within its list
		covered := len(mask) == 0 || slices.ContainsFunc(mask, func(name string) bool { return within(camelCase(path), name) })
		if (sent[path] == value || moved) && covered && (s.oneCall || !s.hasSetter(path)) {
			delete(s.owed, path)
		}
	}
	invented := slices.DeleteFunc(sent.beyond(want, before, after), func(path string) bool { return before.holds(sent[path]) || want.holds(sent[path]) })
	return errors.Join(differences(invented, sent, want), s.compareMask(call, recorded))
}

// hasSetter reports whether the recording changes a field by a method of its own.
func (s *lifeScript) hasSetter(path string) bool {
	head, _, _ := strings.Cut(path, ".")
	return slices.ContainsFunc(s.updates, func(w *write) bool {
		return !s.isGeneral(w.Exchange) && strings.Contains(strings.ToLower(w.method.Name+text(w.Request)), strings.ToLower(head))
	})
}

// compareMask wants a mask where the recording has one, naming only fields that the recorded masks touch.
func (s *lifeScript) compareMask(call *Exchange, recorded *write) error {
	sent := maskOf(call)
	var want []string
	for _, w := range s.updates {
		want = append(want, maskOf(w.Exchange)...)
	}
	touched := func(mask string) bool {
		return len(want) == 0 || slices.ContainsFunc(want, func(path string) bool { return path == "*" || within(path, mask) || within(mask, path) })
	}
	if len(sent) == 0 && len(maskOf(recorded.Exchange)) == 0 {
		return nil
	}
	if len(sent) == 0 || len(slices.DeleteFunc(slices.Clone(sent), touched)) > 0 {
		return fmt.Errorf("the mask is %v, and %v in the recording", sent, want)
	}
	return nil
}

// compareSetter wants all of the recorded body, and nothing more but what was read.
func (s *lifeScript) compareSetter(call *Exchange, recorded *write) error {
	sent, want := leavesOf(call.Request), leavesOf(recorded.Request)
	read := leavesOf([]any{s.firstState(), s.finalState()})
	differing := slices.DeleteFunc(slices.Concat(want.beyond(sent), sent.beyond(want)), func(path string) bool {
		return want[path] == "" && read.holds(sent[path]) || sent[path] != "" && perCall.MatchString(path) ||
			sent[path] == "" && strings.HasSuffix(s.path, want[path])
	})
	return differences(differing, sent, want)
}
