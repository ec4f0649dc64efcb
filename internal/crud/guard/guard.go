// Package guard keeps a caller's calls within their reach: by the URL, by what a body names, and by whose an operation is.
package guard

import (
	"context"
	"fmt"
	"net/http"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/provider/scope"
	"github.com/dm-gateway/gateway/internal/provider/wire"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// Projects tells which project a URL or a number stands for.
type Projects interface {
	ReachedBy(context.Context, scope.Reach) (string, error)
	IDAmong(ctx context.Context, number string, candidates []string) (string, error)
}

// Getter reads a live resource, as the caller.
type Getter interface {
	Get(context.Context, crud.Resource) (*crud.Object, error)
}

// Guard holds one caller's calls to their limits.
type Guard struct {
	limits   Limits
	projects Projects
	live     Getter
}

// New returns a Guard. With an unlimited reach it asks nothing of projects and live, which may then be nil.
func New(limits Limits, projects Projects, live Getter) *Guard {
	return &Guard{limits: limits, projects: projects, live: live}
}

// Unlimited returns the guard for calls that follow from one which has been admitted. ReadsOnly still holds.
func (g *Guard) Unlimited() *Guard {
	return New(Limits{Reach: Everywhere{}, ReadsOnly: g.limits.ReadsOnly}, nil, nil)
}

// Admit holds the request that was really built to the caller's reach.
func (g *Guard) Admit(ctx context.Context, r crud.Resource, request *wire.Request) error {
	if !g.limits.Reach.Unlimited() && request.Sign {
		if err := g.admitReach(ctx, scope.ReachOf(request.URL), r.MayWrite(request)); err != nil {
			return err
		}
		if err := g.admitContent(ctx, r, request); err != nil {
			return err
		}
	}
	if t := r.Type; g.limits.ReadsOnly && !t.Provider().Builtin() && r.MayWrite(request) {
		return &upstream.Error{
			Kind: upstream.Refused, Status: http.StatusForbidden, Code: "PERMISSION_DENIED",
			Message: fmt.Sprintf("%s would write where only reads are allowed, since it reads with %s", t.Name(), request.MethodID),
		}
	}
	return nil
}

// AdmitURL is the part of Admit that a plan can ask before a request's body is known.
func (g *Guard) AdmitURL(ctx context.Context, request *wire.Request) error {
	if g.limits.Reach.Unlimited() || !request.Sign {
		return nil
	}
	return g.admitReach(ctx, scope.ReachOf(request.URL), false)
}

func (g *Guard) admitReach(ctx context.Context, reach scope.Reach, writes bool) error {
	project, err := g.projects.ReachedBy(ctx, reach)
	if err != nil {
		return err
	}
	if err := g.limits.Reach.Admit(project, reach.Name); err != nil || !writes {
		return err
	}
	return g.limits.Reach.AdmitWrite(project, reach.Name)
}
