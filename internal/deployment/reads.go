package deployment

import (
	"context"
	"slices"
	"time"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// readKey has the type because one resource reads differently through each version of its API.
type readKey struct {
	typ *provider.Type
	key string
}

const (
	// A new resource may read as missing now and then for this long.
	settlingTime = 2 * time.Minute
	// So it counts as gone only after this many reads in a row.
	settlingReads = 4
	settlingPause = 100 * time.Millisecond
	// A read that takes this long has waited for it already, as crud does for what this process made.
	settlingWait = 5 * time.Second
)

// read returns the live resource as this session first saw it, or nil if there is none.
func (s *session) read(ctx context.Context, resource crud.Resource, r *record) (*crud.Object, error) {
	return s.objects.get(readKey{resource.Type, resource.Identity.Key()}, func() (*crud.Object, error) {
		return s.readAgain(ctx, resource, r)
	})
}

// readAgain returns the live resource, or nil if there is none.
func (s *session) readAgain(ctx context.Context, resource crud.Resource, r *record) (*crud.Object, error) {
	if !resource.Type.Can(provider.Get) {
		// With no way to read it, it is taken to be as it was left.
		if !r.exists() {
			return nil, nil
		}
		return &crud.Object{Identity: r.Identity, Body: r.Observed, State: crud.Ready}, nil
	}
	for attempt, began := 1, time.Now(); ; attempt++ {
		live, err := s.crud.Get(ctx, resource)
		settling := r != nil && !r.intends(Delete) && time.Since(r.Created) < settlingTime &&
			attempt < settlingReads && time.Since(began) < settlingWait
		switch {
		case settling && (isGone(err) || unreadable(err)):
			if err := upstream.Pause(ctx, settlingPause); err != nil {
				return nil, err
			}
		case isGone(err):
			return nil, nil
		default:
			return live, err
		}
	}
}

// readPolicy returns the policy as this session first saw it, or nil if its resource is gone.
func (s *session) readPolicy(ctx context.Context, resource crud.Resource) (*crud.Policy, error) {
	return s.policies.get(resource.Identity.Key(), func() (*crud.Policy, error) {
		policy, err := s.crud.GetPolicy(ctx, resource)
		if isGone(err) {
			return nil, nil
		}
		return policy, err
	})
}

// readAhead reads the records' resources and policies all at once, so that a plan takes one
// round trip however deep its graph is. Whoever needs a result meets any error again.
func (s *session) readAhead(ctx context.Context, records []*record) {
	var reads []func()
	for _, r := range records {
		if !r.Exists || !r.Identity.Known() || r.Kind == actionKind || r.Kind == providerKind {
			continue
		}
		ahead := func(read func(crud.Resource)) {
			reads = append(reads, func() {
				if resource, err := s.recorded(ctx, r); err == nil {
					read(resource)
				}
			})
		}
		if r.Kind != grantKind {
			ahead(func(resource crud.Resource) {
				if resource.Type.Each() == "" { // what a bundle reads depends on the new config too
					_, _ = s.read(ctx, resource, r)
				}
			})
		}
		if len(r.Grants) > 0 {
			ahead(func(resource crud.Resource) { _, _ = s.readPolicy(ctx, resource) })
		}
	}
	together(reads...)
}

// lookForNewcomers reads ahead for resources that have no record and would wait their turn in the
// graph, where the config alone tells their identity.
func (s *session) lookForNewcomers(ctx context.Context) {
	waiting := slices.DeleteFunc(slices.Clone(s.nodes), func(n *node) bool {
		t := n.builtin
		return len(n.deps) == 0 || len(s.ledger.byName[n.Name]) > 0 ||
			t == nil || t.Kind() != provider.Resource || t.Each() != "" || !t.Can(provider.Get)
	})
	forEach(waiting, func(n *node) {
		resource := s.address(n.builtin, n.Name, n.Properties, provider.Identity{})
		declared, err := s.crud.Declare(ctx, resource)
		if resource.Identity = declared.Identity; err == nil && resource.Identity.Known() {
			_, _ = s.read(ctx, resource, nil)
		}
	})
}

// firstString returns the first of the paths that holds a string, with that string.
func firstString(body map[string]any, paths ...string) (path, text string) {
	for _, path := range paths {
		parsed, _ := document.ParsePath(path)
		if value, _ := valueAt(body, parsed); value != nil {
			if text, ok := value.(string); ok && text != "" {
				return path, text
			}
		}
	}
	return "", ""
}

// birthmark is a value that the server gives a resource once, by Google's conventions.
func birthmark(body map[string]any) string {
	path, text := firstString(body, "uid", "metadata.uid", "uniqueId", "createTime", "creationTimestamp", "timeCreated", "creationTime")
	if path == "" {
		return ""
	}
	return path + "=" + text
}

// note keeps what the record shows of the live resource.
func (r *record) note(live *crud.Object) {
	r.Exists, r.Birthmark = true, birthmark(live.Body)
	_, r.URL = firstString(live.Body, "selfLink")
	_, r.ServingURL = firstString(live.Body, "uri", "status.url", "httpsTrigger.url")
}
