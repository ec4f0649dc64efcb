package template

import (
	"cmp"
	"crypto/rand"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/template/python"
	"github.com/dm-gateway/gateway/internal/value"
)

// Stream names one sequence of random values. Each template instance has its own, so that none moves another's.
// The names decide the values of stored deployments, so they never change.
type Stream string

// moduleStream serves the code that runs once, when a file is loaded. The worker divides it by file.
const moduleStream Stream = "modules"

// drawKey is the key of an instance's metadata whose every value gives it, and all inside it, other random values.
const drawKey = "draw"

func (s Stream) inside(name string, entry *document.Node) Stream {
	return s + Stream(value.Encode([]any{name, entry.Get("metadata").Get(drawKey).Value()}))
}

// keyOf returns the key that a stream's values come from.
func (r *renderer) keyOf(s Stream) string {
	if r.env.Key != nil {
		return r.env.Key(s)
	}
	r.ownKey = cmp.Or(r.ownKey, rand.Text())
	return r.ownKey + string(s)
}

func (r *renderer) noteDraws(in *instance, reply python.Reply) {
	if reply.Drew {
		r.streams = append(r.streams, in.stream)
	}
	if reply.ModuleDrew {
		r.streams = append(r.streams, moduleStream)
	}
}
