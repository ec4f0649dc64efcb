package merge

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// Whatever we apply, the departures from the baseline are just the additions that others have made.
func TestOwnWritesNeitherAddNorAbsorbDepartures(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 1))
		pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
		config := func() map[string]any {
			return parse(fmt.Sprintf("%s %s %s containers: [{image: %s, %s %s %s}]",
				pick("", "labels: {a: x},", "labels: {a: z, b: z},"), pick("", "retention: {days: 1},"),
				pick("", "rules: [{match: a}],", "rules: [{match: b}, {match: a, action: deny}],"), pick("one", "two"),
				pick("", "ports: [{port: 9000}],", "probe: {http: {path: /}},"), pick("", "resources: {limits: {cpu: '2'}},"),
				pick("", "env: [{name: A, value: a}]", "env: [{name: B}, {name: A, value: b}]")))
		}
		w := &world{t: t, Input: Input{Schema: facts("")}, serve: serve}
		w.apply(config())
		baseline := Remainder(w.Input)
		var added []string
		for turn := range 8 {
			name := fmt.Sprint("theirs", turn)
			live := clone(w.Live)
			switch random.IntN(4) {
			case 0:
				labels := cloneObject(live["labels"])
				labels[name] = "1"
				live["labels"] = labels
				live["client"] = name
				added = append(added, "labels."+name)
			case 1:
				container := asObject(asList(live["containers"])[0])
				container["env"] = append([]any{map[string]any{"name": name}}, asList(container["env"])...)
				added = append(added, "containers[0].env["+name+"]")
			default:
				before := Remainder(w.Input)
				w.apply(config())
				baseline = Advance(w.Schema, baseline, before, Remainder(w.Input))
				live = w.Live
			}
			w.Live = live
			var labels []string
			for _, d := range Departures(w.Input, baseline) {
				labels = append(labels, d.Label())
			}
			slices.Sort(labels)
			slices.Sort(added)
			w.want(fmt.Sprintf("seed %d, turn %d", seed, turn), strings.Join(labels, " "), strings.Join(added, " "))
		}
	}
}

func TestExactKeepsOnlyDefaultsAndWhatIsIgnored(t *testing.T) {
	const config = `labels: {a: x}, containers: [{name: app, image: one}]`
	w := created(t, config)
	w.Exact = paths("labels", "containers", "annotations")
	w.Ignore = paths("labels.cost", "annotations.owner")
	w.update(config, "")
	w.outside(`labels: {b: z, cost: "7"}, annotations: {owner: ann, note: x}, size: 3, client: ci,
		containers: [{name: sidecar, image: s}, {name: app, image: two, args: [debug], ` +
		`ports: [{name: http1, port: 8080}], probe: {period: 5}}]`)
	w.update(config, "containers[0].image containers[0].args containers[0].probe containers[0] labels.a labels.b annotations.note")
	w.has("containers[*].probe.period", "240")
	w.has("labels", `{a: x, cost: "7"}`)
	w.has("annotations", `{owner: ann}`)
	w.has("size", `"3"`)
}
