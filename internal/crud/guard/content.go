package guard

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/provider/wire"
)

// maxProjectNumbers bounds the look-ups that one body can cause.
const maxProjectNumbers = 100

// AdmitBody refuses a body that uses an account or resource of a project that is off limits to the caller, or
// that names a folder or organisation. An update may keep what live has; for a create that is nil.
// Its only calls look up project numbers. Every write is checked again.
func (g *Guard) AdmitBody(ctx context.Context, r crud.Resource, live, body map[string]any) error {
	if !g.checksContent() || !r.Type.OnGoogle() {
		return nil
	}
	return g.admitMentions(ctx, withoutEchoes(mentionsIn(body), live))
}

// checksContent is false under a project's own account, since Google's IAM then bounds what a body can use.
func (g *Guard) checksContent() bool {
	return !g.limits.Reach.Unlimited() && g.limits.Reach.Account() == ""
}

// admitContent is AdmitBody for all that a request holds besides its path.
func (g *Guard) admitContent(ctx context.Context, r crud.Resource, request *wire.Request) error {
	reads := request.Method == http.MethodGet
	if !g.checksContent() || reads && r.Type.Provider().Builtin() {
		return nil
	}
	mentions, err := mentionsOfRequest(request)
	if err != nil {
		return err
	}
	refusal := g.admitMentions(ctx, mentions)
	if refusal == nil || reads || !readsWhatItWrites(ctx, r, request) {
		return refusal
	}
	live, err := g.live.Get(ctx, r)
	switch {
	case crud.IsNotFound(err):
		return refusal
	case err != nil:
		return err
	}
	return g.admitMentions(ctx, withoutEchoes(mentions, live.Body))
}

func mentionsOfRequest(request *wire.Request) ([]mention, error) {
	_, rawQuery, _ := strings.Cut(request.URL, "?")
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return nil, err
	}
	var mentions []mention
	for _, parameters := range []map[string][]string{query, request.Header} {
		for name, values := range parameters {
			for _, value := range values {
				mentions = append(mentions, mentionsIn(map[string]any{name: value})...)
			}
		}
	}
	if len(request.Body) == 0 {
		return mentions, nil
	}
	body, err := document.DecodeValue(request.Body)
	return append(mentions, mentionsIn(body)...), err
}

// readsWhatItWrites reports whether a read of r shows the resource that the request changes. A project's own
// provider could read anything in its place.
func readsWhatItWrites(ctx context.Context, r crud.Resource, write *wire.Request) bool {
	if !r.Identity.Known() || !r.Type.Can(binding.Get) {
		return false
	}
	if r.Type.Provider().Builtin() {
		return true
	}
	read, err := r.Type.Requests().Get(ctx, r.Subject())
	return err == nil && read.Method == http.MethodGet && wire.WithoutQuery(read.URL) == wire.WithoutQuery(write.URL)
}

// withoutEchoes drops the mentions that the live body has in a field of the same name.
func withoutEchoes(mentions []mention, live map[string]any) []mention {
	type echo struct{ key, text string }
	echoes := map[echo]bool{}
	for _, m := range mentionsIn(live) {
		echoes[echo{m.key, m.text}] = true
	}
	return slices.DeleteFunc(mentions, func(m mention) bool { return echoes[echo{m.key, m.text}] })
}

// admitMentions names the field that it refuses but never the value, which may be a secret.
func (g *Guard) admitMentions(ctx context.Context, mentions []mention) error {
	offLimits := g.limits.Reach.OffLimits()
	slices.SortStableFunc(mentions, func(a, b mention) int { return cmp.Compare(a.key, b.key) })
	ids := map[string]string{} // by number
	for _, m := range mentions {
		project, known := ids[m.project]
		if !known {
			project = m.project
		}
		if !known && address.IsNumber(project) && len(offLimits) > 0 {
			if len(ids) == maxProjectNumbers {
				return fault.Invalid("the body names more than the limit of %d projects by number; give their ids", maxProjectNumbers)
			}
			var err error
			if project, err = g.projects.IDAmong(ctx, project, offLimits); err != nil {
				return fmt.Errorf("cannot tell which project %s names by its number: %w", m.path, err)
			}
			ids[m.project] = project
		}
		if project == "" || slices.Contains(offLimits, project) && !slices.Contains(g.limits.permitted, permit{project, m.text}) {
			return g.limits.Reach.Admit(project, fmt.Sprintf("what %s names", cmp.Or(m.path.String(), "the body")))
		}
	}
	return nil
}
