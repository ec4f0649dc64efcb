package recent

import (
	"bytes"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/wire"
	"github.com/dm-gateway/gateway/internal/upstream"
)

const (
	// FlapPatience bounds the wait of a read or delete for a new resource to show, since it may really be gone.
	// Other calls, which can only fail without it, wait for namePatience, as does a create for its name.
	FlapPatience = 8 * time.Second
	namePatience = 45 * time.Second
	// lingerTime is how long the name of a resource that goes slowly may stay taken.
	lingerTime = 2 * time.Minute
	// enableTime is how long an API may still say that it is disabled.
	enableTime = 5 * time.Minute
	// spreadTime is how long a new grant may go unheeded. Google says that two minutes are typical.
	spreadTime = 3 * time.Minute
	// ConflictPatience is how long a write is tried again while others get in its way.
	ConflictPatience = 2 * time.Minute
)

var absence = document.LazyPattern(`(?i)not exist|not found|not be found|unknown|denied`)

// WillPass reports whether a call that has been refused for so long is worth sending again.
func (m *Memory) WillPass(r crud.Resource, request *wire.Request, err error, waited time.Duration) bool {
	refusal, ok := errors.AsType[*upstream.Error](err)
	if !ok || refusal.OutcomeUnknown || waited > r.Type.Traits().Timeout() {
		return false
	}
	switch refusal.Kind {
	case upstream.Busy:
		return true
	case upstream.Conflict:
		// The other write may have been to this resource, so an update starts again from the read.
		update, _ := r.Type.Binding().Method(binding.Update)
		return request.Source != update && MetOverlap(request, err) &&
			(waited < ConflictPatience || m.has(gotThrough, queueOf(r).Key()))
	case upstream.APIDisabled:
		return m.any(enabled, func(key string, service entry) bool {
			return strings.Contains(key, "/"+request.Project+"/") &&
				(strings.Contains(request.URL, service.id) || strings.Contains(refusal.Message, service.id))
		})
	case upstream.AlreadyExists:
		return waited < namePatience && m.has(deleted, r.Identity.Key())
	case upstream.NotFound, upstream.Denied, upstream.Invalid:
		if m.GrantMayLift(err, r.Identity, request) {
			return true
		}
		own := r.Identity.Key()
		if refusal.Kind != upstream.Invalid && m.has(created, own) {
			return waited < FlapPatience || waited < namePatience && !absenceAnswers(request)
		}
		// Something that this process has just made is named as missing.
		if len(request.Body) == 0 && !request.Writes() || !absence().MatchString(refusal.Message) {
			return false
		}
		named := wordsOf(refusal.Message)
		return m.any(created, func(key string, made entry) bool {
			return named[made.id] && key != own &&
				(bytes.Contains(request.Body, []byte(made.id)) || request.Writes() && strings.Contains(request.URL, made.id))
		})
	}
	return false
}

var preconditionName = document.LazyPattern(`(?i)(etag|fingerprint|resourceVersion|generationMatch)(=|":)`)

// MetOverlap reports a write that was aborted because of another. Where the request has a precondition,
// that may be stale instead, and only a new read can help.
func MetOverlap(request *wire.Request, err error) bool {
	refusal, ok := errors.AsType[*upstream.Error](err)
	if !ok || !refusal.Aborted || !request.Writes() {
		return false
	}
	return request.Header.Get("If-Match") == "" &&
		!preconditionName().MatchString(request.URL) && !preconditionName().Match(request.Body)
}

// NoteGotThrough takes in the success of a write of r that had overlapped with others.
func (m *Memory) NoteGotThrough(r crud.Resource) { m.note(gotThrough, queueOf(r), ConflictPatience) }

// queueOf names the writes that may overlap with those of r. While some get through, the others keep trying.
func queueOf(r crud.Resource) address.Identity {
	return address.Identity{API: r.Identity.API, Project: r.Identity.Project}
}

func absenceAnswers(request *wire.Request) bool {
	return request.Source.Name == string(binding.Get) || request.Method == http.MethodDelete
}

// wordsOf splits a message into whatever may be an id.
func wordsOf(message string) map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsFuncSeq(message, func(r rune) bool { return strings.ContainsRune(" \t\n/:,'\"`()[]=", r) }) {
		words[strings.TrimSuffix(word, ".")] = true
	}
	delete(words, "")
	return words
}
