package recording

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// Upstream answers calls to /HOST/PATH from a recording, and refuses those that it has no equivalent of.
type Upstream struct {
	mu     sync.Mutex
	script script
	faults []error
	wrote  bool
}

// A script plays one part of a log.
type script interface {
	answer(call *Exchange) (*Exchange, error)
	// outstanding tells what the gateway should have done by now.
	outstanding() error
}

var errNoEquivalent = errors.New("the recording has no such call")

func (u *Upstream) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	u.mu.Lock()
	defer u.mu.Unlock()
	address, err := url.Parse("https:/" + r.URL.RequestURI())
	if err != nil || strings.HasPrefix(address.Path, "/$discovery/") {
		http.NotFound(w, r)
		return
	}
	var body []byte
	if r.Body != nil {
		body, _ = io.ReadAll(r.Body)
	}
	call := newExchange(r.Method, address, bodyOf("\n"+string(body)))
	reply, err := u.script.answer(call)
	u.wrote = u.wrote || call.writes()
	switch {
	case errors.Is(err, errNoEquivalent) && call.is("get") && call.target() == "projects/"+Project:
		reply = &Exchange{Status: http.StatusOK, Answer: map[string]any{
			"projectId": Project, "projectNumber": projectNumber, "name": "projects/" + projectNumber,
		}}
	case errors.Is(err, errNoEquivalent) && !call.writes() && readsPolicy(address):
		reply = &Exchange{Status: http.StatusOK, Answer: map[string]any{}} // the recorded client never read it
	case err != nil:
		u.faults = append(u.faults, fmt.Errorf("%s: %w", call, err))
		reply = refusal(http.StatusBadRequest, "not as recorded")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(reply.Status)
	if reply.Answer != nil {
		_ = json.NewEncoder(w).Encode(reply.Answer)
	}
}

func readsPolicy(address *url.URL) bool {
	return strings.HasSuffix(address.Path, "getIamPolicy") || strings.HasSuffix(address.Path, "/iam")
}

func refusal(status int, message string) *Exchange {
	return &Exchange{Status: status, Answer: map[string]any{"error": map[string]any{"code": status, "message": message}}}
}

// Verdict tells how the calls since the last verdict differed from the recording.
func (u *Upstream) Verdict() error {
	u.mu.Lock()
	defer u.mu.Unlock()
	err := errors.Join(u.faults...)
	if u.faults = nil; err == nil {
		return u.script.outstanding()
	}
	return err
}

// Wrote reports whether there has been a write since it was last asked.
func (u *Upstream) Wrote() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	wrote := u.wrote
	u.wrote = false
	return wrote
}

// Upstream plays the life from before its create. With oneCall, a general update may stand for several
// recorded calls that each set a field.
func (l *Life) Upstream(oneCall bool) *Upstream {
	return &Upstream{script: &lifeScript{Life: l, oneCall: oneCall, owed: l.changes()}}
}

type lifeScript struct {
	*Life
	oneCall bool
	// current is the recorded write that the gateway's latest stood for.
	current      *write
	polls, reads []*Exchange
	// owed are the changes that no update has made yet.
	owed leaves
}

func (s *lifeScript) answer(call *Exchange) (*Exchange, error) {
	switch {
	case call.writes():
		return s.write(call)
	case s.isKin(call) && call.is("get", "list"):
		return s.read(call)
	case s.current != nil && strings.Contains(call.Path, "operations/"):
		return s.poll(call)
	}
	return nil, errNoEquivalent
}

func (s *lifeScript) outstanding() error {
	if len(s.polls) > 0 && s.current.last() != s.current.Exchange {
		return fmt.Errorf("the operation of %s was not followed to its end", s.current)
	}
	if s.current == s.create && s.completion != nil && !same(s.create.state(), s.firstState()) {
		return fmt.Errorf("the create was not completed by %s", s.completion)
	}
	if len(s.owed) > 0 && slices.Contains(s.updates, s.current) {
		return fmt.Errorf("no call that is like the recorded %v made the changes %v", s.updates, s.owed)
	}
	return nil
}

func (s *lifeScript) write(call *Exchange) (*Exchange, error) {
	recorded, err := s.equivalentOf(call)
	if err != nil {
		return nil, err
	}
	s.current, s.polls, s.reads = recorded, recorded.polls, recorded.reads
	if slices.Contains(s.updates, recorded) {
		s.reads = s.updates[len(s.updates)-1].reads
	}
	if recorded.last().unfinished() { // the client did not wait for the end, so the log lacks it
		done := *recorded.last()
		done.Answer = with(with(done.Answer, "done", true), "status", "DONE")
		s.polls = append(slices.Clone(s.polls), &done)
	}
	return recorded.Exchange, nil
}

func (s *lifeScript) poll(call *Exchange) (*Exchange, error) {
	if polls := s.current.polls; len(polls) > 0 && (call.Host != polls[0].Host || operationPath(call) != operationPath(polls[0])) {
		return nil, fmt.Errorf("the recorded poll is %s", polls[0])
	}
	if len(s.polls) == 0 {
		return nil, errors.New("the operation had ended")
	}
	// Of a long run of polls, the first and the last say it all.
	reply := s.polls[0]
	s.polls = s.polls[max(1, len(s.polls)-1):]
	return reply, nil
}

func (s *lifeScript) read(call *Exchange) (*Exchange, error) {
	recorded := s.create.reads[0]
	absent := s.current == nil || s.current == s.deletion
	switch {
	case s.current == nil && call.Host == recorded.Host && call.is("get") && !strings.Contains(s.create.spoken(), lastSegment(call.Path)):
		return refusal(http.StatusNotFound, "not found"), nil // a look for a name that the server will not take
	case call.Host != recorded.Host || call.is("list") != recorded.is("list") || call.is("get") && !s.isAt(call):
		return nil, fmt.Errorf("the recorded read is %s", recorded)
	case absent && call.is("list"):
		return &Exchange{Status: http.StatusOK, Answer: map[string]any{}}, nil
	case absent || len(s.reads) == 0:
		return refusal(http.StatusNotFound, "not found"), nil
	}
	reply := s.reads[0]
	if slices.ContainsFunc(s.reads[1:], (*Exchange).succeeded) {
		s.reads = s.reads[max(1, len(s.reads)-8):]
	}
	return reply, nil
}

// isAt reports whether a call is for the resource. Scrubbing may have hidden its id in later paths and not in
// the create, and then the create's id counts too.
func (s *lifeScript) isAt(call *Exchange) bool {
	id, recorded := lastSegment(call.target()), lastSegment(s.path)
	return call.target() == s.path || strings.HasPrefix(recorded, scrubbed) && strings.Contains(s.create.spoken(), id) &&
		strings.TrimSuffix(call.target(), id) == strings.TrimSuffix(s.path, recorded)
}
