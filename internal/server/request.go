package server

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/dm-gateway/gateway/internal/access"
	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/server/rest"
)

// serve takes a request from its first check to its log line.
func (s *server) serve(route rest.Route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		started := time.Now()
		ctx, cancel := context.WithDeadline(r.Context(), started.Add(RequestLimit))
		defer cancel()
		if r.ContentLength < 0 && !route.BoundsBody {
			r.Body = http.MaxBytesReader(w, r.Body, rest.MaxBody)
		}
		c := &rest.Call{
			Request: r, Ctx: ctx, ReplyHeader: w.Header(), Access: s.Access,
			Patience: rest.Patience{Until: started.Add(s.WaitLimit), Stopping: s.Stopping},
		}
		c.Project = c.Param("project")
		status, failure := s.answer(w, route, c)
		if failure != nil {
			status = failure.Code
			refuse(w, failure)
		}
		s.record(route, c, status, failure, time.Since(started))
	}
}

func (s *server) answer(w http.ResponseWriter, route rest.Route, c *rest.Call) (status int, failure *rest.Error) {
	defer func() {
		if cause := recover(); cause == http.ErrAbortHandler { //nolint:errorlint // net/http compares it so
			panic(cause)
		} else if cause != nil {
			s.Log.Error("a request panicked", zap.Any("cause", cause), zap.Stack("stack"))
			failure = rest.Internal.Errorf("the gateway failed on this request; its log has the cause")
		}
	}()
	if err := s.admit(route, c); err != nil {
		return 0, rest.ErrorOf(err)
	}
	held, err := s.shares.take(c.Ctx, c.Caller.Name, costOf(route, c.Request))
	if err != nil {
		return 0, rest.ErrorOf(err)
	}
	defer held.release()
	claim := budget.Claim{Caller: c.Caller.Name, Body: bodyToKeep(c.Request), Until: c.Patience.Until, Stop: s.Stopping.Done()}
	err = s.Budget.Run(c.Ctx, claim, func(ctx context.Context) error {
		c.Ctx = ctx
		result, err := route.Handle(c)
		if err != nil {
			return err
		}
		if err := budget.Settle(ctx, budget.InUse); err != nil {
			return err
		}
		status, err = s.reply(w, c, result)
		return err
	})
	if err != nil {
		return 0, rest.ErrorOf(err)
	}
	return status, nil
}

// peekedBody is how much is read of a body of unknown length, to find that most are short.
const peekedBody = 64 << 10

// bodyToKeep is the memory that a request's body takes as it was sent.
func bodyToKeep(r *http.Request) budget.Bytes {
	if r.Method == http.MethodGet {
		return 0
	}
	if r.ContentLength < 0 {
		body := bufio.NewReaderSize(r.Body, peekedBody)
		r.Body = io.NopCloser(body)
		if start, err := body.Peek(peekedBody); err == io.EOF {
			return budget.Bytes(len(start))
		}
	}
	return budget.Bytes(bodyLength(r))
}

// admit finds the caller, and refuses the request unless they hold the route's role.
func (s *server) admit(route rest.Route, c *rest.Call) (err error) {
	if err := s.origins.check(c.Request); err != nil {
		return err
	}
	if c.Caller, err = s.Access.Authenticate(c.Ctx, bearerOf(c.Request)); err != nil {
		return uncheckable(err)
	}
	if strings.Contains(route.Pattern, "{project}") && !isProjectID(c.Project) {
		return rest.Invalid("%q is not a project id, which has lower-case letters, digits and hyphens", c.Project)
	}
	if address.IsNumber(c.Project) && s.Access.HasSettings() {
		return rest.Invalid("name project %s by its id, which decides its approvals and the account that the gateway acts as", c.Project)
	}
	if route.Role > access.None {
		project := cmp.Or(c.Project, access.AnyProject)
		role, err := c.Caller.Role(c.Ctx, project)
		if err != nil {
			return uncheckable(err)
		}
		if role < route.Role {
			return rest.PermissionDenied.Errorf("%s needs the role %s in project %q; the gateway's operator grants it in the access file",
				c.Caller.Name, route.Role, project)
		}
	}
	if c.ContentLength > rest.MaxBody && !route.BoundsBody {
		if c.ContentLength <= 4*rest.MaxBody && c.Header.Get("Expect") == "" {
			// Most clients read no answer until they have sent all, and would see only a broken connection.
			_, _ = io.Copy(io.Discard, c.Body)
		}
		return rest.TooLarge()
	}
	return c.ParseQuery()
}

// uncheckable keeps a failure to check a token from passing for a verdict on it.
func uncheckable(err error) error {
	if errors.Is(err, access.ErrUnauthenticated) {
		return err
	}
	return rest.Unavailable.Errorf("the caller's rights could not be checked: %v", err)
}

func bearerOf(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// isProjectID takes numbers and domain-scoped ids too, but no wildcard and nothing that alters a URL.
func isProjectID(project string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyz0123456789"
	return project != "" && len(project) <= 128 && strings.IndexByte(letters, project[0]) >= 0 &&
		strings.Trim(project, letters+"-.:") == ""
}
