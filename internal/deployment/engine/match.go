package engine

import (
	"context"
	"maps"
	"sync"

	"github.com/dm-gateway/gateway/internal/deployment/config"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/value"
)

// Declarations are the keys that a config's resources stand for or claim, as far as they have been planned.
type Declarations struct {
	mu        sync.Mutex
	exclusive map[string]*config.Node
	// claims has each node's keys, and claimants counts the nodes that have a key.
	claims    map[*config.Node][]string
	claimants map[string]int
}

func newDeclarations() *Declarations {
	return &Declarations{exclusive: map[string]*config.Node{}, claims: map[*config.Node][]string{}, claimants: map[string]int{}}
}

func (d *Declarations) clone() *Declarations {
	return &Declarations{exclusive: maps.Clone(d.exclusive), claims: maps.Clone(d.claims), claimants: maps.Clone(d.claimants)}
}

// Has reports whether a resource of the config stands for the key, or wants a claim on it.
func (d *Declarations) Has(key string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.exclusive[key] != nil || d.claimants[key] > 0
}

// add refuses a second declaration of one resource: the two would undo each other.
func (d *Declarations) add(want *Want) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, key := range d.claims[want.Node] { // it may have been planned before, with other values
		d.claimants[key]--
	}
	draft := state.Record{Kind: want.Kind.Traits().Name, Key: want.Key, Grants: want.Grants}
	d.claims[want.Node] = draft.ClaimKeys()
	for _, key := range d.claims[want.Node] {
		d.claimants[key]++
	}
	if want.Key == "" || !want.Kind.Traits().Exclusive {
		return nil
	}
	names := map[string]string{want.Key: want.Resource.Identity.String()}
	if !want.Kind.Traits().Addressed {
		names[want.Key] = want.Node.ProviderName()
	}
	for _, member := range want.Members {
		if member.Known() {
			names[member.Key()] = member.String()
		}
	}
	for key, name := range names {
		if other := d.exclusive[key]; other != nil && other != want.Node {
			return want.Node.Invalidf("", "%s is declared twice: here and as %s", name, other.Name)
		}
		d.exclusive[key] = want.Node
	}
	return nil
}

// pairing says which record each node has taken. No record has two nodes.
type pairing struct {
	mu      sync.Mutex
	records map[*config.Node]*state.Record
	nodes   map[*state.Record]*config.Node
	// A list of alike records goes by its first. Taken says how many at its start have nodes, so that each node does
	// not try them all, and lists says which list a record was taken from.
	taken map[*state.Record]int
	lists map[*state.Record]*state.Record
}

func newPairing() *pairing {
	return &pairing{
		records: map[*config.Node]*state.Record{}, nodes: map[*state.Record]*config.Node{},
		taken: map[*state.Record]int{}, lists: map[*state.Record]*state.Record{},
	}
}

func (p *pairing) clone() *pairing {
	return &pairing{records: maps.Clone(p.records), nodes: maps.Clone(p.nodes), taken: maps.Clone(p.taken), lists: maps.Clone(p.lists)}
}

// take gives the node a record in place of the one that it had, unless another node has it. With nil, it has none.
func (p *pairing) take(n *config.Node, r *state.Record) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.pair(n, r)
}

// takeOneOf returns the record of a list that the node has already, or else gives it the first that no node has.
func (p *pairing) takeOneOf(n *config.Node, alike []*state.Record) *state.Record {
	p.mu.Lock()
	defer p.mu.Unlock()
	list := alike[0]
	if own := p.records[n]; own != nil && p.lists[own] == list {
		return own
	}
	for i := p.taken[list]; i < len(alike); i++ {
		paired := p.pair(n, alike[i])
		p.lists[alike[i]] = list
		p.taken[list] = i + 1
		if paired {
			return alike[i]
		}
	}
	return nil
}

// pair is take under the lock.
func (p *pairing) pair(n *config.Node, r *state.Record) bool {
	if other := p.nodes[r]; other != nil {
		return other == n
	}
	delete(p.taken, p.lists[p.records[n]]) // the record that it gives up is free again
	delete(p.nodes, p.records[n])
	delete(p.records, n)
	if r != nil {
		p.nodes[r] = n
		p.records[n] = r
	}
	return true
}

// match finds a want's record. Identity decides, so that a new name or type is only a move.
func (p *planner) match(ctx context.Context, want *Want) *state.Record {
	for candidate := range want.Kind.Match(want, p.Records) {
		r := candidate.Record
		if r.Kind != want.Kind.Traits().Name {
			continue
		}
		if candidate.IfSameUID {
			if live, _ := p.engine.Cloud.Read(ctx, want.Resource, nil); live == nil || state.UIDOf(live.Body) != r.UID {
				continue
			}
		}
		if candidate.Alike != nil {
			r = p.pairs.takeOneOf(want.Node, candidate.Alike)
		}
		if r != nil && p.pairs.take(want.Node, r) {
			return r
		}
	}
	p.pairs.take(want.Node, nil)
	return nil
}

// inherit gives a want what only its record knows, and returns the record as it is to be compared.
func (e *Engine) inherit(ctx context.Context, want *Want, have *state.Record) *state.Record {
	if have == nil {
		return nil
	}
	if (want.Key == "" || want.Key == have.RequestedKey) && have.Identity.Known() {
		want.Resource.Identity = have.Identity
		e.SetKey(ctx, want)
		want.Key = have.Key
		want.Family = have.Family
	}
	want.Resource.Applied = value.Plain(have.Applied)
	r := *have
	r.Applied = want.Type.Properties().CompleteApplied(r.Applied, value.Plain(r.Properties))
	if r.Undeclared {
		// The first config that has an adopted resource may leave fields out. They were never declared, so they stay.
		r.Applied = withFieldsOf(want.Body, r.Applied).(map[string]any)
	}
	r.Applied = learnWithheld(want, r.Applied)
	return &r
}

// learnWithheld takes the first real value that a config gives for the one that an import was not told.
func learnWithheld(want *Want, applied map[string]any) map[string]any {
	before := value.Paths(applied, value.Is[value.Withheld])
	if len(before) == 0 {
		return applied
	}
	learnt := value.Overlay(applied, value.Bare(want.Body), func(leaf, declared any) any {
		if value.Is[value.Withheld](leaf) && declared != nil && !value.Any(declared, value.IsTyped) {
			return declared
		}
		return leaf
	})
	for _, path := range before {
		if now, _ := value.At(learnt, path); !value.Is[value.Withheld](now) {
			want.Warnf(model.WarnWithheld, "%s was imported without its value, so the config's is taken for the present one and is not written; "+
				"later changes to it are", path)
		}
	}
	return learnt
}

// withFieldsOf copies a value without the fields that a pattern lacks.
func withFieldsOf(pattern, v any) any {
	switch pattern := pattern.(type) {
	case map[string]any:
		if object, ok := v.(map[string]any); ok {
			kept := map[string]any{}
			for key, field := range object {
				if pattern[key] != nil {
					kept[key] = withFieldsOf(pattern[key], field)
				}
			}
			return kept
		}
	case []any:
		if items, ok := v.([]any); ok {
			kept := make([]any, len(items))
			for i, item := range items {
				kept[i] = withFieldsOf(value.Counterpart(item, i, pattern), item)
			}
			return kept
		}
	}
	return v
}
