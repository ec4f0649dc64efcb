package sandbox

import (
	"math/rand/v2"
	"net/url"
	"regexp"
	"slices"
	"sync"
	"time"
)

// Call is one request that the sandbox received.
type Call struct {
	Method     string // GET, POST, …
	Host       string
	Path       string // escaped, with its leading slash and without the host
	Query      url.Values
	MethodID   string // such as run.projects.locations.services.create; "" if no method matched
	Write      bool   // false for reads, waits and validateOnly calls, whatever their HTTP method
	Body       []byte
	Status     int  // zero in a Before hook
	Authorized bool // it carried a bearer token
	// Account is the service account that the call was made as, if its token came from generateAccessToken.
	Account string
}

// Fault makes matching calls go wrong.
type Fault struct {
	// MethodID is a regular expression, searched for in the method's id. Empty matches every call.
	MethodID string
	// Skip lets that many matching calls through first.
	Skip int
	// Times is how many calls fail; zero means no limit.
	Times int
	// Rate, if set, is the share of matching calls that fail, drawn from Seed.
	Rate float64
	Seed uint64

	// Status answers with that HTTP status, and Body or else Google's envelope. The call has no effect
	// unless AfterActing is set.
	Status      int
	Body        string
	AfterActing bool
	// Cut acts, then sends half of the answer.
	Cut bool
	// Hang does nothing until the caller leaves.
	Hang bool
}

// faultAnswer returns what a call that the fault struck answers.
func faultAnswer(f *Fault, c *call) answer {
	if f.Body != "" {
		return answer{status: f.Status, body: []byte(f.Body)}
	}
	return c.refusal(failure(codeForStatus(f.Status), "The sandbox was told to fail this call.").withStatus(f.Status))
}

type armedFault struct {
	Fault
	methods     *regexp.Regexp
	random      *rand.Rand
	seen, fired int
}

func (f *armedFault) fires(methodID string) bool {
	if !f.methods.MatchString(methodID) {
		return false
	}
	f.seen++
	if f.seen <= f.Skip || f.Times > 0 && f.fired >= f.Times || f.Rate > 0 && f.random.Float64() >= f.Rate {
		return false
	}
	f.fired++
	return true
}

// hooks holds what a test has asked for, and the calls that it may ask about. The zero value is ready.
type hooks struct {
	mu     sync.Mutex
	calls  []Call
	faults []*armedFault
	before []func(Call)
}

// begin runs the Before hooks, and returns the fault that strikes this call, if any.
func (h *hooks) begin(c *call) (fault *Fault) {
	h.mu.Lock()
	before := h.before
	for _, armed := range h.faults {
		if armed.fires(c.methodID()) {
			fault = &armed.Fault
			break
		}
	}
	h.mu.Unlock()
	for _, hook := range before {
		hook(c.summary(0))
	}
	return fault
}

// keep records a call that was answered.
func (h *hooks) keep(c *call, status int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.calls = append(h.calls, c.summary(status))
}

func (h *hooks) recorded() []Call {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.calls)
}

func (h *hooks) resetCalls() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.calls = nil
}

func (h *hooks) inject(fault Fault) {
	armed := &armedFault{Fault: fault, methods: regexp.MustCompile(fault.MethodID), random: rand.New(rand.NewPCG(fault.Seed, 0))}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.faults = append(h.faults, armed)
}

func (h *hooks) clearFaults() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.faults = nil
}

func (h *hooks) addBefore(hook func(Call)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.before = append(h.before, hook)
}

func (c *call) summary(status int) Call {
	return Call{
		Method: c.request.Method, Host: c.host, Path: "/" + c.urlPath, Query: c.request.URL.Query(),
		MethodID: c.methodID(), Write: c.route != nil && c.route.writes && !c.validateOnly(),
		Body: c.rawBody, Status: status, Authorized: c.authorized(), Account: c.impersonated(),
	}
}

// Calls returns the calls handled so far, if Options.Record is set.
func (s *Sandbox) Calls() []Call { return s.hooks.recorded() }

// ResetCalls forgets the recorded calls.
func (s *Sandbox) ResetCalls() { s.hooks.resetCalls() }

// Inject adds a fault. Of several that match a call, the first one that is not used up strikes.
// It panics if MethodID is not a regular expression.
func (s *Sandbox) Inject(fault Fault) { s.hooks.inject(fault) }

// ClearFaults removes every fault.
func (s *Sandbox) ClearFaults() { s.hooks.clearFaults() }

// Before adds a hook that runs before each call is handled, outside every lock. The hook may call the
// sandbox itself, and then runs for that call too.
func (s *Sandbox) Before(hook func(Call)) { s.hooks.addBefore(hook) }

// Resources returns the sorted full names of what callers made and did not delete, such as
// //run.googleapis.com/projects/p/locations/us-central1/services/web. It leaves out what the sandbox made
// itself: operations, revisions, executions, and whatever exists beforehand.
func (s *Sandbox) Resources() []string {
	var names []string
	err := s.store.transact(func(time.Time) error {
		for key := range s.store.made {
			names = append(names, "//"+key)
		}
		return nil
	})
	if err != nil {
		return []string{"error: " + err.Error()}
	}
	slices.Sort(names)
	return names
}

// ProjectNumber returns the number that the sandbox gives a project id. It is the same in every run.
func ProjectNumber(id string) string { return numberOfProject(id) }
