package sandbox

import (
	"math/rand/v2"
	"net/url"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/fake"
	"github.com/dm-gateway/gateway/internal/sandbox/services/iam"
	"github.com/dm-gateway/gateway/internal/sandbox/services/sqladmin"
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

// hooks holds what a test has asked for, and the calls that it may ask about. The zero value is ready.
type hooks struct {
	mu     sync.Mutex
	calls  []Call
	faults []*armedFault
	before []func(Call)
}

// begin runs the Before hooks, and returns the fault that strikes this call, if any.
func (h *hooks) begin(c *api.Call) (fault *Fault) {
	h.mu.Lock()
	before := h.before
	for _, armed := range h.faults {
		if armed.fires(c.MethodID()) {
			fault = &armed.Fault
			break
		}
	}
	h.mu.Unlock()
	for _, hook := range before {
		hook(summary(c, 0))
	}
	return fault
}

// keep records a call that was answered.
func (h *hooks) keep(c *api.Call, status int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.calls = append(h.calls, summary(c, status))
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

func summary(c *api.Call, status int) Call {
	return Call{
		Method: c.Request.Method, Host: c.Host, Path: "/" + c.URLPath, Query: c.Request.URL.Query(),
		MethodID: c.MethodID(), Write: c.Route != nil && c.Route.Writes && !c.ValidateOnly(),
		Body: c.RawBody, Status: status, Authorized: c.Authorized(), Account: iam.Impersonated(c),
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
	err := s.store.Transact(func(time.Time) error {
		for key := range s.store.Made {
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
func ProjectNumber(id string) string { return fake.ProjectNumber(id) }

// Describe serves a discovery document, new or in place of the embedded one of the same name and version,
// and implements its methods from now on.
func (s *Sandbox) Describe(document []byte) error { return s.descriptions.Add(document) }

// SQLPassword returns the password that a user of a Cloud SQL instance was last given, which no API call does.
func (s *Sandbox) SQLPassword(project, instance, user string) (password string) {
	_ = s.store.Transact(func(time.Time) error { // a state file that cannot be read has no password
		password = sqladmin.Password(s.store.Section("sqladmin"+api.Domain).View, project, instance, user)
		return nil
	})
	return password
}
