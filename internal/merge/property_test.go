package merge

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const seeds = 40

// dice makes configs and outside writes for the model server.
type dice struct{ *rand.Rand }

func (d dice) oneOf(options ...string) string { return options[d.IntN(len(options))] }

// some returns a shuffled selection.
func (d dice) some(options ...string) string {
	options = slices.DeleteFunc(options, func(string) bool { return d.IntN(3) == 0 })
	d.Shuffle(len(options), func(i, j int) { options[i], options[j] = options[j], options[i] })
	return strings.Join(options, ", ")
}

func (d dice) container(name string) string {
	return "{" + name + "image: " + d.oneOf("a", "b") + ", " + d.some(
		"args: ["+d.some("x", "z")+"]",
		"probe: {"+d.oneOf("period: 5", "http: {path: /}", "http: {}")+"}",
		`resources: {limits: {cpu: `+d.oneOf(`"1"`, `"2"`, "1000m")+`}}`) + "}"
}

func (d dice) config() map[string]any {
	return parse(d.some(
		"min: "+d.oneOf("0", "1", "null"), "public: "+d.oneOf("true", "false"), "size: "+d.oneOf("1", `"1"`, "2"),
		"timeout: "+d.oneOf("3.5s", "9s"), "network: "+d.oneOf("a", "b"), "password: "+d.oneOf("a", "b"),
		"stage: BETA", "annotations: {stage: BETA}", "preview: mesh",
		"labels: {"+d.some("a: "+d.oneOf("x", "z"), "b: x")+"}",
		"scaling: {"+d.some("min: "+d.oneOf("0", "1"), "mode: auto")+"}",
		"retention: {days: "+d.oneOf("1", "2")+"}",
		"ranges: ["+d.some("a", "b", "c")+"]",
		"rules: ["+d.some("{port: 1}", "{port: 2, action: deny}", "{port: 3}")+"]",
		"env: ["+d.some("{name: A, value: "+d.oneOf("x", "z")+"}", "{name: B}", "{name: C, value: x}")+"]",
		"containers: ["+d.oneOf(d.container(""), d.some(d.container("name: app, "), d.container("name: log, ")))+"]"))
}

// edit changes a few of a config's fields.
func (d dice) edit(config map[string]any) map[string]any {
	edited, other := clone(config), d.config()
	for _, key := range keysOf(nil, config, other) {
		if d.IntN(4) == 0 {
			put(edited, key, other[key])
		}
	}
	return edited
}

// theirs leads to what the outsider adds, which no config declares.
func theirs(live map[string]any) string {
	env := slices.DeleteFunc(slices.Clone(asList(live["env"])), func(e any) bool { return keyOf(e, "name") != "THEIRS" })
	return show([]any{live["theirs"], asObject(live["labels"])["theirs"], asObject(live["scaling"])["theirs"], append([]any{}, env...)})
}

// meddle is an outside write: to declared fields, to fields of its own, or to the order of a list.
func (d dice) meddle(w *world) {
	live, mark := clone(w.Live), fmt.Sprint(d.IntN(100))
	switch d.IntN(4) {
	case 0:
		live = d.edit(live)
	case 1:
		live["theirs"] = mark
		key := d.oneOf("labels", "scaling")
		live[key] = cloneObject(live[key])
		asObject(live[key])["theirs"] = mark
	case 2:
		if !strings.Contains(theirs(live), "THEIRS") {
			live["env"] = append([]any{parse("name: THEIRS, value: x")}, asList(live["env"])...)
		}
	case 3:
		slices.Reverse(asList(live[d.oneOf("env", "containers")]))
	}
	w.Live = w.serve(live)
}

// history runs a seeded sequence of edits, failed writes and outside writes, and calls apply for each update.
func history(t *testing.T, outsiders bool, apply func(w *world, config map[string]any)) {
	t.Parallel()
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			d := dice{rand.New(rand.NewPCG(seed, 0))}
			config := d.config()
			w := &world{t: t, Input: Input{Schema: facts("")}, serve: serve}
			if outsiders && d.IntN(4) == 0 {
				w.Live = serve(d.config())
			}
			w.apply(config)
			for range 12 {
				if outsiders && d.IntN(2) == 0 {
					d.meddle(w)
				}
				if d.IntN(5) == 0 {
					w.fail(d.edit(config), d.IntN(2) == 0) // a conflict, or a failed rollout
				}
				config = d.edit(config)
				t.Logf("live %s\nconfig %s\nunconfirmed %s", show(w.Live), show(config), show(w.Unconfirmed))
				apply(w, config)
			}
		})
	}
}

func TestApplyingTwiceEqualsApplyingOnce(t *testing.T) {
	history(t, true, func(w *world, config map[string]any) {
		w.Ignore = paths([]string{"none", "containers[*].image", "labels", "env[0]", "rules[0].port"}[len(config)%5])
		first := w.apply(config)
		stored := show(w.Live)
		for range 2 {
			again := w.apply(config)
			w.want("changes", listed(again.Changes), "")
			w.want("live", show(w.Live), stored)
			if len(first.Drift) == 0 && len(first.HeldBack) == 0 {
				w.want("drift", listed(again.Drift), "")
			}
		}
	})
}

func TestAFieldThatWasNeverDeclaredIsNeverChanged(t *testing.T) {
	history(t, true, func(w *world, config map[string]any) {
		before := theirs(w.Live)
		declaresEmpty := isList(config["env"]) && isZero(config["env"])
		w.FixDrift = len(config)%2 == 0
		w.apply(config)
		if !declaresEmpty {
			w.want("their fields", theirs(w.Live), before)
		}
	})
}

func TestAnyHistoryConvergesOnTheConfig(t *testing.T) {
	history(t, true, func(w *world, config map[string]any) {
		if w.FixDrift = len(config)%2 == 0; !w.FixDrift {
			w.apply(config)
			return
		}
		w.apply(config)
		w.want("changes", listed(w.plan(config).Changes), "")
		for key, want := range serve(config) {
			if key != "stage" && key != "annotations" { // these follow from others' fields too
				w.want(key+" is as declared in "+show(config), show(contains(w.Live[key], config[key], want)), "true")
			}
		}
	})
}

// contains reports whether live has each declared value, as the server would spell it.
func contains(live, declared, served any) bool {
	switch declared := declared.(type) {
	case nil:
		return true
	case map[string]any:
		return !slices.ContainsFunc(keysOf(nil, declared), func(key string) bool {
			return !contains(asObject(live)[key], declared[key], asObject(served)[key])
		})
	case []any:
		return !slices.ContainsFunc(declared, func(element any) bool {
			return !slices.ContainsFunc(asList(live), func(l any) bool {
				return slices.ContainsFunc(asList(served), func(s any) bool { return contains(l, element, s) })
			})
		})
	}
	return show(live) == show(served) || show(live) == show(declared) || live == nil && isZero(declared)
}

func TestLeftAloneUpdatesEndWhereACreateWould(t *testing.T) {
	history(t, false, func(w *world, config map[string]any) {
		// The stage follows from other fields, so a failed write of those leaves it drifted.
		w.FixDrift = !slices.ContainsFunc(w.plan(config).Drift, func(c Change) bool { return !strings.HasSuffix(c.Path.String(), "stage") })
		w.apply(config)
		w.drifts("")
		// Defaults that an update has kept, and a create would not have had, are the server's business.
		defaulted := func(f field) bool { return slices.Contains([]string{"idle", "period", "tcp", "stage"}, f.name) }
		w.want("differences", listed(Diff(without(field{}, w.Live, defaulted), without(field{}, serve(config), defaulted))), "")
	})
}
