package merge

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestKeyedListsKeepOthersElements(t *testing.T) {
	w := created(t, `env: [{name: A, value: a}, {name: B, value: b}]`)
	w.outside(`env: [{name: CI, value: c}, {name: B, value: b, note: theirs}, {name: A, value: a}]`)
	w.update(`env: [{name: A, value: a}, {name: B, value: b}]`, "")
	w.drifts("")
	w.update(`env: [{name: "N"}, {name: B, value: b2}, {name: Z}]`, "env[0] env[1].value env[2] env[0]")
	w.has("env[*]", `{name: CI, value: c}, {name: "N"}, {name: B, value: b2, note: theirs}, {name: Z}`)
	w.update(`env: [{name: Z}, {name: B, value: b2}, {name: "N"}]`, "env")
	w.has("env[*].name", `CI, Z, B, "N"`)
	w.update(`env: []`, "env[0] env[1] env[2]")
	w.has("env[*].name", `CI`)
	w.drifts("env")
	w.FixDrift = true
	w.update(`env: []`, "env")
	w.has("env", ``)
}

func TestAProvidersKey(t *testing.T) {
	w := created(t, `mounts: [{path: /a, name: v}, {path: /b, name: v}]`)
	w.outside(`mounts: [{path: /c, name: v}, {path: /b, name: v}]`)
	w.update(`mounts: [{path: /a, name: v}, {path: /b, name: w}]`, "mounts[1].name")
	w.has("mounts[*]", `{path: /c, name: v}, {path: /b, name: w}`)
	w.drifts("mounts[0]")
}

func TestKeysThatTheServerRespells(t *testing.T) {
	w := &world{t: t, serve: func(body map[string]any) map[string]any {
		r := clone(body)
		for _, topic := range asList(r["topics"]) {
			asObject(topic)["name"] = strings.ToUpper(keyOf(topic, "name"))
		}
		return r
	}}
	w.apply(parse(`topics: [{name: a}, {name: b}]`))
	w.outside(`topics: [{name: c}, {name: b}, {name: a}]`)
	w.update(`topics: [{name: a, size: 1}]`, "topics[0].size topics[1]")
	w.has("topics[*]", `{name: C}, {name: A, size: 1}`)
	w.drifts("")
}

func TestAnElementWithNoKeyOutlastsAChangedAmount(t *testing.T) {
	w := created(t, `shares: [{to: latest, percent: 100}]`)
	w.update(`shares: [{to: old, percent: 10}, {to: latest, percent: 90}]`, "shares[0] shares[1].percent")
	w.has("shares[*]", `{to: old, percent: 10}, {to: latest, percent: 90}`)
	w.update(`shares: [{to: latest, percent: 100}]`, "shares[0].percent shares[0]")
	w.has("shares[*]", `{to: latest, percent: 100}`)
}

func TestAnUnnamedContainer(t *testing.T) {
	w := created(t, `containers: [{image: a}]`)
	w.outside(`containers: [{name: side, image: s}, {image: ci, theirs: 1}]`)
	w.update(`containers: [{image: a, args: [x]}]`, "containers[0].args")
	w.has("containers[*].image", `s, ci`)
	w.update(`containers: [{name: app, image: a, args: [x]}, {name: log, image: l}]`, "containers[0].name containers[1]")
	w.has("containers[*].name", `side, app, log`)
	w.has("containers[*].image", `s, ci, l`)
	w.has("containers[1].theirs", `1`)
}

func TestUnkeyedLists(t *testing.T) {
	w := created(t, `disks: [{size: 1}, {size: 2}]`)
	w.outside(`disks: [{size: 2, device: two}, {size: 1, device: one}]`)
	w.update(`disks: [{size: 1}, {size: 3}]`, "disks[1].size")
	w.has("disks[*]", `{size: 3, device: two}, {size: 1, device: one}`)

	w.outside(`disks: [{size: 3}, {size: 1}, {size: 9}]`)
	w.update(`disks: [{size: 1}, {size: 3}], other: 1`, "other")
	w.drifts("disks")
	w.update(`disks: [{size: 1}, {size: 4}], other: 1`, "disks")
	w.has("disks[*]", `{size: 1}, {size: 4}`)
	w.update(`disks: [{size: 4}, {size: 1}], other: 1`, "disks")
	w.has("disks[*]", `{size: 4}, {size: 1}`)
}

func TestReorderedArgumentsAreDrift(t *testing.T) {
	w := created(t, `args: [a, b], scopes: [a, b]`)
	w.outside(`args: [b, a], scopes: [b, a]`)
	w.drifts("args")
}

func TestIgnoreRulesReachIntoLists(t *testing.T) {
	for _, rule := range []string{"containers[0].image", "containers[*].image"} {
		w := created(t, `containers: [{name: app, image: a}, {name: old, image: o}]`)
		w.Ignore, w.FixDrift = paths(rule), true
		w.outside(`containers: [{name: old, image: o}, {name: app, image: ci}]`)
		r := w.update(`containers: [{name: app, image: b, args: [x]}, {name: new, image: w}]`, "containers[0].args containers[1] containers[1]")
		w.want("held back", listed(r.HeldBack), "containers[0].image")
		w.has("containers[*].image", `ci, w`)

		w = created(t, `containers: [{image: a}]`)
		w.Ignore = paths(rule)
		w.outside(`containers: [{image: ci}, {image: unnamed}]`)
		w.update(`containers: [{image: b}]`, "")
		w.update(`containers: [{image: b, args: [x]}]`, "containers")
		w.has("containers[*].image", `ci`)
	}
}

func TestAnIgnoredElementOutlivesItsDeclaration(t *testing.T) {
	w := created(t, `env: [{name: A}, {name: B}], args: [a, b]`)
	w.Ignore = paths("env[1]", "args[1]")
	w.outside(`args: [a, ci]`)
	r := w.update(`env: [{name: A}], args: [z, b]`, "args")
	w.want("held back", listed(r.HeldBack), "env[1]")
	w.has("args", `[z, ci]`)
	w.Ignore = nil
	w.update(`env: [{name: A}], args: [z, b]`, "env[1]")
}

// large returns an update of n of everything, against a server that has reversed its lists.
func large(n int) Input {
	body := func(version int) map[string]any {
		labels, env, rules, ranges := map[string]any{}, []any{}, []any{}, []any{}
		for i := range n {
			name, value := fmt.Sprint("k", i), fmt.Sprint(version*(i%2))
			labels[name], ranges = value, append(ranges, name)
			env = append(env, map[string]any{"name": name, "value": value})
			rules = append(rules, map[string]any{"port": name, "protocol": "tcp", "note": value})
		}
		return map[string]any{"labels": labels, "env": env, "rules": rules, "ranges": ranges}
	}
	in := Input{Desired: body(1), Schema: facts("")}
	in.Observed, _ = Observe(in, Merge(in), body(1))
	in.Applied, in.Desired, in.Live = body(1), body(2), body(1)
	for _, list := range in.Live {
		slices.Reverse(asList(list))
	}
	return in
}

func TestWorkGrowsInStepWithTheBody(t *testing.T) {
	work := func(n int) float64 {
		in := large(n)
		return testing.AllocsPerRun(1, func() {
			r := Merge(in)
			if _, ineffective := Observe(in, r, r.Body); len(r.Changes) != 3*n/2 || len(ineffective) > 0 {
				t.Fatalf("%d changes and %d ineffective, want %d and 0", len(r.Changes), len(ineffective), 3*n/2)
			}
		})
	}
	if ratio := work(1000) / work(250); ratio > 5 {
		t.Fatalf("four times the body takes %.1f times the allocations", ratio)
	}
}

func BenchmarkMerge(b *testing.B) {
	for _, n := range []int{10, 1000, 10000} {
		in := large(n)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				Merge(in)
			}
		})
	}
}
