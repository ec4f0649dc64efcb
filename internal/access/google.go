package access

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/sync/semaphore"

	"github.com/dm-gateway/gateway/internal/upstream"
)

const (
	tokenInfoURL       = "https://oauth2.googleapis.com/tokeninfo"
	cloudPlatformScope = "https://www.googleapis.com/auth/cloud-platform"

	// acceptedFor is how long a revoked token or permission may go on working.
	acceptedFor = time.Minute
	refusedFor  = 10 * time.Second
	// maxNewTokens bounds the calls to Google that strangers can cause at once.
	maxNewTokens = 32
)

// googleCheck authenticates callers who hold one of Google's tokens.
type googleCheck struct {
	upstream  *upstream.Client
	policy    *policy
	newTokens *semaphore.Weighted
	callers   cache[*Caller] // by token hash
	held      cache[Role]    // by token hash and project
	keys      cache[*oidc.StaticKeySet]
}

func newGoogleCheck(client *upstream.Client, policy *policy) *googleCheck {
	return &googleCheck{upstream: client, policy: policy, newTokens: semaphore.NewWeighted(maxNewTokens)}
}

func (g *googleCheck) authenticate(ctx context.Context, token string, hash digest) (*Caller, error) {
	return g.callers.get(ctx, string(hash[:]), func(ctx context.Context) answer[*Caller] {
		caller, lifetime, err := g.identify(ctx, token, hash)
		switch {
		case errors.Is(err, ErrUnauthenticated):
			return answer[*Caller]{err: err, expires: time.Now().Add(refusedFor)}
		case err != nil:
			return answer[*Caller]{err: fmt.Errorf("cannot check the caller's token with Google: %w", err)}
		}
		return answer[*Caller]{value: caller, expires: time.Now().Add(min(lifetime, acceptedFor))}
	})
}

func (g *googleCheck) identify(ctx context.Context, token string, hash digest) (*Caller, time.Duration, error) {
	if isJWT(token) {
		return g.verifyIDToken(ctx, token)
	}
	if err := g.newTokens.Acquire(ctx, 1); err != nil {
		return nil, 0, fmt.Errorf("too many new tokens at once: %w", err)
	}
	defer g.newTokens.Release(1)
	permissions := &permissionCheck{google: g, token: token, hash: hash}
	info, err := g.tokenInfo(ctx, token)
	switch kind := upstream.KindOf(err); {
	case kind == upstream.Invalid || kind == upstream.Unauthenticated:
		return g.identifyFederated(ctx, permissions)
	case err != nil:
		return nil, 0, err
	case !slices.Contains(strings.Fields(info.Scope), cloudPlatformScope):
		// Any site that offers "Sign in with Google" holds lesser tokens of its users.
		return nil, 0, reject("the access token lacks the cloud-platform scope")
	}
	caller := &Caller{Name: accountPrefix + cmp.Or(info.Subject, info.Party)}
	if info.Email != "" && isTrue(info.EmailVerified) {
		caller = g.callerWithEmail(info)
	}
	caller.permissions = permissions
	seconds, _ := strconv.Atoi(info.ExpiresIn.String()) // with none, the answer is not kept
	return caller, time.Duration(seconds) * time.Second, nil
}

func (g *googleCheck) callerWithEmail(info tokenInfo) *Caller {
	email := info.Email
	caller := &Caller{Name: email, aliases: []string{accountPrefix + info.Subject, accountPrefix + info.Party}}
	if fitsHeader(email) && !strings.Contains(email, ":") { // other letters can fold into ASCII ones
		caller.roles = g.policy.members[strings.ToLower(email)]
	}
	return caller
}

type tokenInfo struct {
	Scope         string      `json:"scope"`
	Subject       string      `json:"sub"`
	Party         string      `json:"azp"`
	Email         string      `json:"email"`
	EmailVerified any         `json:"email_verified"`
	ExpiresIn     json.Number `json:"expires_in"`
}

// isTrue reads a claim that Google gives as a boolean in ID tokens and as a string in token information.
func isTrue(claim any) bool { return claim == true || claim == "true" }

func (g *googleCheck) tokenInfo(ctx context.Context, token string) (info tokenInfo, err error) {
	response, err := g.upstream.DoAsCaller(ctx, token, upstream.Request{
		Method: http.MethodPost, URL: tokenInfoURL, MethodID: "oauth2.tokeninfo", Repeatable: true,
		Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}},
	})
	if err == nil {
		err = json.Unmarshal(response.Body, &info)
	}
	return info, err
}

// identifyFederated handles a token that Google will not describe. Workload identity's tokens are such,
// and using one is the only way to tell it from a false one.
func (g *googleCheck) identifyFederated(ctx context.Context, permissions *permissionCheck) (*Caller, time.Duration, error) {
	if len(g.policy.permissions) == 0 {
		return nil, 0, errNotGoogles()
	}
	if _, err := permissions.role(ctx, slices.Min(slices.Collect(maps.Keys(g.policy.permissions)))); err != nil {
		return nil, 0, err
	}
	return &Caller{Name: fmt.Sprintf("%s%x", federatedPrefix, permissions.hash[:6]), permissions: permissions}, acceptedFor, nil
}

func errNotGoogles() error {
	return reject("neither this gateway nor Google accepts the token; it may have expired")
}
