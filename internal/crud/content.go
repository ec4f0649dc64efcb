package crud

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/provider/wire"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// maxProjectNumbers bounds the look-ups that one body can cause.
const maxProjectNumbers = 100

// permit is a value that a project has offered to others.
type permit struct{ project, text string }

// Permitting returns a client whose bodies may hold these values, where they name that project.
func (c *Client) Permitting(project string, values ...string) *Client {
	wider := *c
	wider.permitted = slices.Clone(c.permitted)
	for _, text := range values {
		wider.permitted = append(wider.permitted, permit{project, text})
	}
	return &wider
}

// AdmitBody refuses a body that uses an account or resource of a project that is off limits to the caller, or
// that names a folder or organisation. Its only calls look up project numbers. Every write is checked again.
func (c *Client) AdmitBody(ctx context.Context, r Resource, body map[string]any) error {
	return c.AdmitChange(ctx, r, &Object{}, body)
}

// AdmitChange is AdmitBody for an update, which may keep what the live resource has.
func (c *Client) AdmitChange(ctx context.Context, r Resource, live *Object, body map[string]any) error {
	if !c.checksContent() || !r.Type.OnGoogle() {
		return nil
	}
	return c.admitMentions(ctx, withoutEchoes(mentionsIn(body), live.Body))
}

// checksContent is false under a project's own account, since Google's IAM then bounds what a body can use.
func (c *Client) checksContent() bool { return !c.reach.Unlimited() && c.reach.Account() == "" }

// admitContent is AdmitChange for all that a request holds besides its path.
func (c *Client) admitContent(ctx context.Context, r Resource, request *wire.Request) error {
	reads := request.Method == http.MethodGet
	if !c.checksContent() || reads && r.Type.Provider().Builtin() {
		return nil
	}
	mentions, err := mentionsOfRequest(request)
	if err != nil {
		return err
	}
	refusal := c.admitMentions(ctx, mentions)
	if refusal == nil || reads || !readsWhatItWrites(ctx, r, request) {
		return refusal
	}
	live, err := c.Get(ctx, r)
	switch {
	case isNotFound(err):
		return refusal
	case err != nil:
		return err
	}
	return c.admitMentions(ctx, withoutEchoes(mentions, live.Body))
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
func readsWhatItWrites(ctx context.Context, r Resource, write *wire.Request) bool {
	if !r.Identity.Known() || !r.Type.Can(binding.Get) {
		return false
	}
	if r.Type.Provider().Builtin() {
		return true
	}
	read, err := r.Type.Requests().Get(ctx, r.subject())
	return err == nil && read.Method == http.MethodGet && withoutQuery(read.URL) == withoutQuery(write.URL)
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
func (c *Client) admitMentions(ctx context.Context, mentions []mention) error {
	offLimits := c.reach.OffLimits()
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
			if project, err = c.idAmong(ctx, project, offLimits); err != nil {
				return fmt.Errorf("cannot tell which project %s names by its number: %w", m.path, err)
			}
			ids[m.project] = project
		}
		if project == "" || slices.Contains(offLimits, project) && !slices.Contains(c.permitted, permit{project, m.text}) {
			return c.reach.Admit(project, fmt.Sprintf("what %s names", cmp.Or(m.path.String(), "the body")))
		}
	}
	return nil
}

// idAmong returns a project's id, or else its number once that is known to be none of the candidates'.
func (c *Client) idAmong(ctx context.Context, number string, candidates []string) (string, error) {
	found, err := c.lookUpProject(ctx, number)
	if kind := upstream.KindOf(err); err != nil && kind != upstream.Denied && kind != upstream.NotFound {
		return "", err
	}
	if found.id != "" && found.id != number {
		return found.id, nil
	}
	for _, candidate := range candidates {
		found, err := c.lookUpProject(ctx, candidate)
		if err != nil && !isNotFound(err) {
			return "", err
		}
		if found.number == number {
			return candidate, nil
		}
	}
	return number, nil
}
