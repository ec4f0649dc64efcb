package uniform

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/verbs"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/policy"
	"github.com/dm-gateway/gateway/internal/server/rest"
)

// Rules are the operator's policy.
type Rules interface {
	Check(policy.Write, time.Time) policy.Verdict
}

// heldToRules returns a client that makes no write which a rule denies. Rules that only warn go into the reply's headers.
func heldToRules(client *verbs.Client, rules Rules, c *rest.Call) *verbs.Client {
	if rules == nil {
		return client
	}
	var header sync.Mutex // one request may propose several writes at once
	return client.Judged(func(ctx context.Context, p crud.Proposal) error {
		w := policy.WriteOf(p, client.Projects.OfWrite(ctx, p), c.Caller.Name)
		verdict := rules.Check(w, time.Now())
		header.Lock()
		defer header.Unlock()
		for _, v := range verdict.Warnings {
			if warning := "299 - " + strconv.QuoteToASCII(v.String()); !slices.Contains(c.ReplyHeader.Values("Warning"), warning) {
				c.ReplyHeader.Add("Warning", warning)
			}
		}
		var faults model.Faults
		for _, v := range verdict.Denials {
			faults = append(faults, model.Fault{Code: model.CodePolicyViolation, Resource: w.Name, Path: v.Field.String(), Message: v.String()})
		}
		if faults == nil {
			return nil
		}
		return faults
	})
}
