// Package access decides who is calling and what they may do in each project. Nobody is allowed by default.
package access

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/dm-gateway/gateway/internal/upstream"
)

// maxTokenLength is above the 12,288 bytes that Google allows its longest tokens.
const maxTokenLength = 16 << 10

// ErrUnauthenticated means that a token is missing or not accepted. Any other error means that it could
// not be checked.
var ErrUnauthenticated = errors.New("not signed in")

// Options configures a Checker.
type Options struct {
	// Token has every right.
	Token string
	// File is the path of the operator's access file.
	File string
	// Open gives every right to anyone, unless Token or File is set. It is for the sandbox.
	Open bool
	// OpenAs is the name of that anyone; "sandbox" by default.
	OpenAs string
	// Upstream checks Google's tokens. Only a File that names Google accounts or permissions needs it.
	Upstream *upstream.Client
}

// Checker authenticates callers. It is safe for concurrent use.
type Checker struct {
	anyone *Caller
	static map[digest]*Caller
	google *googleCheck // nil unless the policy needs it
	policy *policy
}

// digest stands for a token, so that no look-up's timing depends on the token's text.
type digest [sha256.Size]byte

func digestOf(token string) digest { return sha256.Sum256([]byte(token)) }

// New reads the access file, if any, and returns a Checker.
func New(opts Options) (*Checker, error) {
	everything := roles{AnyProject: Admin}
	c := &Checker{static: map[digest]*Caller{}, policy: &policy{}}
	if opts.Open && opts.Token == "" && opts.File == "" {
		c.anyone = &Caller{Name: cmp.Or(opts.OpenAs, "sandbox"), roles: everything}
	}
	if opts.File != "" {
		policy, err := loadPolicy(opts.File)
		if err != nil {
			return nil, err
		}
		c.policy = policy
		for hash, member := range policy.tokens {
			c.static[hash] = &Caller{Name: member, roles: policy.members[member]}
		}
		if policy.needsGoogle() {
			c.google = newGoogleCheck(opts.Upstream, policy)
		}
	}
	if opts.Token != "" {
		token := strings.TrimSpace(opts.Token) // a token kept as a secret often ends in a line break
		if !fitsHeader(token) {
			return nil, errors.New("GATEWAY_TOKEN must be printable ASCII with no spaces")
		}
		c.static[digestOf(token)] = &Caller{Name: tokenPrefix + mainTokenName, roles: everything}
	}
	return c, nil
}

// Authenticate returns the caller that a bearer token stands for. The caller may have no role anywhere.
func (c *Checker) Authenticate(ctx context.Context, bearer string) (*Caller, error) {
	switch {
	case c.anyone != nil:
		return c.anyone, nil
	case bearer == "":
		return nil, reject("send a token in the header Authorization: Bearer TOKEN")
	}
	hash := digestOf(bearer)
	if caller := c.static[hash]; caller != nil {
		return caller, nil
	}
	if c.google == nil || !fitsHeader(bearer) {
		return nil, reject("the token is not one that this gateway knows")
	}
	return c.google.authenticate(ctx, bearer, hash)
}

// Projects returns the projects that the access file names. The list must not be changed.
func (c *Checker) Projects() []string { return c.policy.projects }

// Account returns the service account that makes a project's calls, or "" for the gateway's own.
func (c *Checker) Account(project string) string { return c.policy.accounts[project] }

// Accounts returns those that the project's deployments may choose. The list must not be changed.
func (c *Checker) Accounts(project string) []string { return c.policy.choices[project] }

// Approvals returns how many approvals a change to the project takes.
func (c *Checker) Approvals(project string) int { return c.policy.approvals[project] }

// HasSettings reports whether any project has an account of its own, or takes approvals.
func (c *Checker) HasSettings() bool { return len(c.policy.accounts)+len(c.policy.approvals) > 0 }

func fitsHeader(token string) bool {
	return token != "" && len(token) <= maxTokenLength && !strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' })
}

func reject(why string) error { return fmt.Errorf("%w: %s", ErrUnauthenticated, why) }
