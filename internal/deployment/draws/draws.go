// Package draws keeps the random values that templates draw the same from one expansion to the next.
//
// They come from a secret seed of the deployment's. Where the seed cannot give a value, because that was drawn
// without it or because the templates are a planner's, the value is carried over from an earlier manifest.
package draws

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"github.com/dm-gateway/gateway/internal/deployment/config"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/template"
)

// Earlier is a manifest whose values a new one is to keep.
type Earlier struct {
	Source   template.Source
	Manifest *template.Manifest
	// Draws has no seed if the manifest drew nothing, or drew without one.
	Draws state.Draws
	// Visible, which only an untrusted caller needs, is the text of the manifest as a viewer reads it.
	Visible string
}

// Request is a config to expand.
type Request struct {
	Target model.Target
	Source template.Source
	Time   time.Time
	// History is asked only if the templates draw. Where its manifests disagree, the first one wins.
	History func() ([]Earlier, error)
}

// Expand runs a config's templates, so that they draw what they drew before.
func Expand(ctx context.Context, x config.Expander, r Request) (state.Expansion, error) {
	env, err := x.Env(ctx, r.Target, r.Source, r.Time)
	if err != nil {
		return state.Expansion{}, err
	}
	// Most configs draw nothing, and then this run is all that they cost.
	now := &runner{expander: x, source: r.Source, env: env, seed: rand.Text()}
	manifest, err := now.run(ctx)
	if err != nil || len(manifest.Streams) == 0 {
		return state.Expansion{Manifest: manifest, Verbatim: true}, err
	}
	history, err := r.History()
	if err != nil {
		return state.Expansion{}, err
	}
	drawn := &state.Draws{Seed: cmp.Or(storedSeed(history), now.seed), Time: env.Time, User: env.Username}
	// A template can print its keys, so a planner's keeps the seed that was made up for it.
	if drawn.Seed != now.seed && !r.Target.Actor.Untrusted {
		manifest.Discard(ctx)
		now.seed = drawn.Seed
		if manifest, err = now.run(ctx); err != nil {
			return state.Expansion{}, err
		}
	}
	drawn.Carried = drawn.Seed != now.seed
	if slices.ContainsFunc(history, func(e Earlier) bool { return e.Draws.Seed != now.seed || e.Draws.Carried }) {
		c := newCarry(now, manifest, r.Target)
		for _, earlier := range history {
			if err := c.from(ctx, earlier); err != nil {
				return state.Expansion{}, err
			}
		}
		manifest = c.result()
		drawn.Carried = drawn.Carried || c.changed()
		drawn.Provisional = r.Target.Actor.Untrusted && len(c.doubts()) > 0
	}
	return state.Expansion{Manifest: manifest, Verbatim: true, Draws: drawn}, nil
}

func storedSeed(history []Earlier) (seed string) {
	for _, earlier := range history {
		seed = cmp.Or(seed, earlier.Draws.Seed)
	}
	return seed
}

// runner expands one config, as often as is needed.
type runner struct {
	expander config.Expander
	source   template.Source
	env      template.Env
	seed     string
}

func (r *runner) run(ctx context.Context) (*template.Manifest, error) {
	return r.runVaried(ctx, "", nil)
}

// probe gives the leaves of a run with other values in some streams. Probes of one name have the same ones.
func (r *runner) probe(ctx context.Context, name string, varied map[template.Stream]bool) (map[position]leaf, error) {
	manifest, err := r.runVaried(ctx, name, varied)
	if err != nil {
		return nil, err
	}
	defer manifest.Discard(ctx)
	return leavesOf(manifest), nil
}

func (r *runner) runVaried(ctx context.Context, name string, varied map[template.Stream]bool) (*template.Manifest, error) {
	env := r.env
	env.Key = func(stream template.Stream) string {
		if varied[stream] {
			return key(r.seed+name, stream)
		}
		return key(r.seed, stream)
	}
	return r.expander.Run(ctx, r.source, env)
}

// key decides the values of stored deployments, so it never changes.
func key(seed string, stream template.Stream) string {
	mac := hmac.New(sha256.New, []byte(seed))
	mac.Write([]byte(stream))
	return hex.EncodeToString(mac.Sum(nil))
}
