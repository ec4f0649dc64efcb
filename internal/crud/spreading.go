package crud

import (
	"errors"
	"strings"
	"time"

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

// noteGrants remembers the bindings that a write of the target's policy has added.
func (w *recentWrites) noteGrants(target address.Identity, before, after *Policy) {
	settles := time.Now().Add(spreadTime)
	for _, b := range after.Bindings() {
		if before.Has(b) {
			continue
		}
		_, member, _ := strings.Cut(foldMember(b.Member), ":")
		added := &grant{target: target, role: b.Role, address: member}
		w.put(target.Key()+b.Key(), recentWrite{event: granted, settles: settles, grant: added})
	}
}

var denial = document.LazyPattern(`(?i)permission|denied|forbidden|authori[sz]ed|\baccess\b|\brole\b`)

// grantMayLift reports whether a write of the subject was denied something that a grant still spreading concerns.
func (w *recentWrites) grantMayLift(failure error, subject address.Identity, request *wire.Request) bool {
	message := failure.Error()
	if refusal, ok := errors.AsType[*upstream.Error](failure); ok {
		message = refusal.Message
	}
	callerDenied := upstream.KindOf(failure) == upstream.Denied
	if !request.Writes() || !callerDenied && !denial().MatchString(message) {
		return false
	}
	named, used := wordsOf(message), wordsOf(string(request.Body))
	return w.any(granted, func(_ string, write recentWrite) bool {
		g := write.grant
		// Nearly every refusal names the subject and its project, so their names tell nothing.
		targetTells := g.target.Key() != subject.Key() && g.target.ID != subject.Project
		return strings.Contains(message, g.role) ||
			named[g.address] || used[g.address] && !callerDenied ||
			targetTells && (named[g.target.ID] || used[g.target.ID])
	})
}
