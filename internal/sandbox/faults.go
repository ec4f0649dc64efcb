package sandbox

import (
	"math/rand/v2"
	"regexp"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
)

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
func faultAnswer(f *Fault, c *api.Call) api.Answer {
	if f.Body != "" {
		return api.Answer{Status: f.Status, Body: []byte(f.Body)}
	}
	return c.Refusal(apierr.New(apierr.CodeFor(f.Status), "The sandbox was told to fail this call.").WithStatus(f.Status))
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
