package recent

import (
	"errors"
	"strings"
	"time"

	"github.com/dm-gateway/gateway/internal/crud/iam"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/wire"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// A grant is a binding that this process has added, and that Google's servers may not all know of yet.
type grant struct {
	target address.Identity
	role   string
	// address is the member without its kind. It is empty for allUsers and the like.
	address string
}

// NoteGrants remembers the bindings that a write of the target's policy has added.
func (m *Memory) NoteGrants(target address.Identity, before, after *iam.Policy) {
	settles := time.Now().Add(spreadTime)
	for _, b := range after.Bindings() {
		if before.Has(b) {
			continue
		}
		added := &grant{target: target, role: b.Role, address: b.Address()}
		m.put(target.Key()+b.Key(), entry{event: granted, settles: settles, grant: added})
	}
}

var denial = document.LazyPattern(`(?i)permission|denied|forbidden|authori[sz]ed|\baccess\b|\brole\b`)

// GrantMayLift reports whether a write of the subject was denied something that a grant still spreading concerns.
func (m *Memory) GrantMayLift(failure error, subject address.Identity, request *wire.Request) bool {
	message := failure.Error()
	if refusal, ok := errors.AsType[*upstream.Error](failure); ok {
		message = refusal.Message
	}
	callerDenied := upstream.KindOf(failure) == upstream.Denied
	if !request.Writes() || !callerDenied && !denial().MatchString(message) {
		return false
	}
	named, used := wordsOf(message), wordsOf(string(request.Body))
	return m.any(granted, func(_ string, write entry) bool {
		g := write.grant
		// Nearly every refusal names the subject and its project, so their names tell nothing.
		targetTells := g.target.Key() != subject.Key() && g.target.ID != subject.Project
		return strings.Contains(message, g.role) ||
			named[g.address] || used[g.address] && !callerDenied ||
			targetTells && (named[g.target.ID] || used[g.target.ID])
	})
}
