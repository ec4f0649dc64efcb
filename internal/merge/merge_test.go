package merge

import (
	"strings"
	"testing"
)

func TestWhatTheServerRespellsOrHidesIsNoChange(t *testing.T) {
	const config = `timeout: 3.5s, size: 9007199254740993, network: default, public: false, labels: {}, tags: [], unset: null,
		ranges: [a, b], rules: [{port: 1}, {port: 2}], seed: x, state: MINE, containers: [{image: a, resources: {limits: {cpu: "1"}}}]`
	for name, w := range map[string]*world{"created": created(t, config), "acquired": found(t, strings.Replace(config, "MINE", "OK", 1))} {
		t.Log(name)
		w.update(config, "")
		w.drifts("")
		w.update(strings.NewReplacer(`"1"`, `1000m`, `[a, b]`, `[b, a]`, `3.5s`, `3.50s`).Replace(config), "")
		w.update(strings.Replace(config, `"1"`, `"2"`, 1), "containers[0].resources.limits.cpu")
		w.has("containers[0].resources", `{limits: {cpu: "2", memory: 512Mi}}`)
	}
}

func TestAnEditThatOnlyLooksTheSameIsWritten(t *testing.T) {
	for _, edit := range []struct{ from, to, changes string }{
		{`env: [{name: V, value: "1.1"}]`, `env: [{name: V, value: "1.10"}]`, "env[0].value"},
		{`env: [{name: V, value: "1"}]`, `env: [{name: V, value: 1000m}]`, "env[0].value"},
		{`labels: {cpu: "1"}`, `labels: {cpu: 1000m}`, "labels.cpu"},
		{`version: "1.1"`, `version: "1.10"`, "version"},
		{`image: gcr.io/x/app`, `image: app`, "image"},
		{`args: [a, b]`, `args: [b, a]`, "args"},
		{`title: PROD`, `title: prod`, "title"},
		{`size: 9007199254740992`, `size: 9007199254740993`, "size"},
		{`network: projects/other/global/networks/n`, `network: "n"`, "network"},
		{`priority: 1000, text: x, public: true, args: [a]`, `priority: 0, text: "", public: false, args: []`, "args priority public text"},
		{`a: 1`, `a: 1, optional: 0, automatic: {}`, "automatic optional"},
		{`password: x`, `password: ""`, "password"},
	} {
		created(t, edit.from).update(edit.to, edit.changes)
	}
}

func TestFirstContactComparesByMeaning(t *testing.T) {
	w := found(t, `region: US, expires: "2030-01-01T00:00:00Z", link: projects/123/topics/t, theirs: 1, labels: {a: old, b: b}`)
	w.Project = Project{ID: "p", Number: "123"}
	w.update(`region: us, expires: "2030-01-01T01:00:00+01:00", link: projects/p/topics/t, labels: {a: new}, password: x`, "labels.a password")
	w.has("labels", `{a: new, b: b}`)
	w.has("theirs", `1`)
}

func TestLaunchStage(t *testing.T) {
	for _, stage := range []struct{ config, path, removal string }{
		{`annotations: {stage: BETA}`, "annotations.stage", "annotations.stage preview"},
		{`stage: BETA`, "stage", "preview stage"},
	} {
		w := created(t, `image: a,`+stage.config)
		w.update(`image: a,`+stage.config, "")
		w.drifts("")
		r := w.update(`image: a, preview: mesh,`+stage.config, "preview")
		w.has(stage.path, "BETA")
		w.want("the write names the stage", show(strings.Contains(show(r.Paths), stage.path)), "true")
		w.update(`image: a`, stage.removal)
		w.want("live", show(w.Live), `{"image":"a"}`)
		w.want("ineffective", show(w.ineffective), "null")
	}
}

func TestHiddenFieldsGoWithEveryWrite(t *testing.T) {
	w := created(t, `a: 1, password: x, seed: s, network: default`)
	r := w.update(`a: 2, password: x, seed: s, network: default`, "a")
	w.want("body", show(r.Body), show(w.Desired))
	w.want("paths", show(r.Paths), `["a","password"]`)
	w.update(`a: 2, password: z, seed: s, network: default`, "password")
	w.want("ineffective", show(w.ineffective), "null")
	w.update(`a: 2, network: default`, "password")
}

func TestDriftIsKeptAndStaysDrift(t *testing.T) {
	w := created(t, `min: 1, containers: [{image: a}], labels: {k: v}`)
	w.outside(`containers: [{image: ci}], labels: null`)
	for _, config := range []string{`min: 2`, `min: 3`} {
		r := w.update(config+`, containers: [{image: a}], labels: {k: v}`, "min")
		w.want("first drift", show([]any{r.Drift[0].From, r.Drift[0].To}), `["ci","a"]`)
		w.has("containers[0].image", "ci")
		w.drifts("containers[0].image labels.k")
	}
	w.FixDrift = true
	r := w.update(`min: 3, containers: [{image: a}], labels: {k: v}`, "containers[0].image labels.k")
	w.want("reason", show(r.Changes[0].Reason), show(Drift))
	w.has("containers[0].image", "a")
}

func TestAnEditThatLiveHasAlreadyNeedsNoWrite(t *testing.T) {
	w := created(t, `image: a`)
	w.outside(`image: b`)
	w.update(`image: b`, "")
	w.drifts("")
	w.update(`image: c`, "image")
}

func TestRemovals(t *testing.T) {
	for name, c := range map[string]struct{ config, outside, next, changes, paths, live string }{
		"a block goes with the server's fields":   {`retention: {days: 1}`, ``, ``, "retention.days", `["retention"]`, ``},
		"null is absence":                         {`retention: {days: 1}`, ``, `retention: null`, "retention.days", `["retention"]`, ``},
		"others' fields keep a block":             {`scaling: {min: 1}`, `scaling: {min: 1, max: 5}`, ``, "scaling.min", `["scaling.min"]`, `scaling: {max: 5}`},
		"others' keys stay in a map":              {`labels: {a: a}`, `labels: {a: a, b: b}`, ``, "labels.a", `["labels.a"]`, `labels: {b: b}`},
		"emptied parents go":                      {`a: {b: {labels: {c: c}}}`, ``, ``, "a.b.labels.c", `["a"]`, ``},
		"an empty block goes":                     {`automatic: {}`, ``, ``, "automatic", `["automatic"]`, ``},
		"a list goes":                             {`ranges: [a], k: v`, ``, `k: v`, "ranges", `["ranges"]`, `k: v`},
		"what is gone already needs no write":     {`a: 1, public: false`, `a: null`, ``, "", `null`, ``},
		"a drifted field is cleared all the same": {`a: 1`, `a: 2`, ``, "a", `["a"]`, ``},
	} {
		t.Run(name, func(t *testing.T) {
			w := created(t, c.config)
			w.outside(c.outside)
			r := w.update(c.next, c.changes)
			w.want("paths", show(r.Paths), c.paths)
			w.want("live", show(w.Live), show(parse(c.live)))
		})
	}
}

func TestABlockWithTheResourcesIdentityStays(t *testing.T) {
	w := &world{t: t, serve: func(body map[string]any) map[string]any {
		r := clone(body)
		asObject(r["metadata"])["name"] = "app"
		return r
	}}
	w.apply(parse(`metadata: {labels: {a: a}}`))
	w.update(``, "metadata.labels.a")
	w.has("metadata", `{name: app}`)
}

func TestADefaultThatSomeoneChangedIsTheirs(t *testing.T) {
	w := created(t, `retention: {days: 1}`)
	w.outside(`retention: {days: 1, effective: later}`)
	w.update(`retention: {days: 2}`, "retention.days")
	w.update(``, "retention.days")
	w.has("retention.effective", "later")
}

func TestDefaultsMakeWayAndComeBack(t *testing.T) {
	w := created(t, `containers: [{image: a}]`)
	fresh := show(w.Live)
	w.update(`containers: [{image: a, ports: [{name: h2c, port: 9}], probe: {http: {path: /}}, resources: {limits: {cpu: "2"}}}]`,
		"containers[0].ports containers[0].probe.http.path containers[0].probe.tcp containers[0].resources.limits.cpu")
	w.has("containers[0]", `{image: a, ports: [{name: h2c, port: 9}], probe: {http: {path: /}, period: 240},
		resources: {idle: true, limits: {cpu: "2", memory: 512Mi}}}`)
	w.apply(parse(`containers: [{image: a}]`))
	w.want("live", show(w.Live), fresh)
}

func TestIgnoreRules(t *testing.T) {
	w := created(t, `image: a, annotations: {k: v}, min: 1`)
	w.Ignore, w.FixDrift = paths("image", "annotations"), true
	w.outside(`image: ci`)
	r := w.update(`image: a, annotations: {k: v}, min: 2`, "min")
	w.want("drift and held back", listed(r.Drift)+listed(r.HeldBack), "")
	for range 2 {
		r = w.update(`image: b, min: 2`, "")
		w.want("held back", listed(r.HeldBack), "annotations.k image")
	}
	w.has("image", "ci")
	w.Ignore = nil
	w.update(`image: b, min: 2`, "annotations.k image")
}

func TestAnIgnoredFieldIsSentInACreateAndOutlivesItsBlock(t *testing.T) {
	w := &world{t: t, Input: Input{Ignore: paths("scaling.min")}, serve: serve}
	w.update(`scaling: {min: 1, max: 2}`, "scaling.max scaling.min")
	w.update(``, "scaling.max")
	w.has("scaling", `{min: 1}`)
}

func TestAFailedWritesFieldsCountAsDeclared(t *testing.T) {
	const good = `image: a, gone: 1, env: [{name: A}, {name: B}], containers: [{image: a}]`
	const bad = `image: b, extra: 1, retention: {days: 1}, env: [{name: B}, {name: C}],
		containers: [{image: a, probe: {http: {path: /}}}, {image: side}]`
	for _, landed := range []bool{true, false} {
		w := created(t, good)
		w.outside(`env: [{name: A}, {name: THEIRS}, {name: B}]`)
		w.fail(parse(bad), landed)
		w.apply(parse(good))
		w.has("env[*].name", map[bool]string{true: `THEIRS, A, B`, false: `A, THEIRS, B`}[landed])
		w.outside(`env: [{name: A}, {name: B}]`)
		w.want("live", show(w.Live), show(serve(parse(good))))
		w.drifts("")
	}
}

func TestAChangeThatDoesNotTakeIsReportedOnce(t *testing.T) {
	w := created(t, `a: 1, b: 1, c: 1, env: [{name: A}]`)
	w.serve = func(map[string]any) map[string]any { return parse(`a: 1, b: 1, c: 2, env: [{name: A}]`) }
	w.update(`a: 2, c: 2, env: [{name: A}, {name: B}]`, "a b c env[1]")
	w.want("ineffective", show(w.ineffective), `["a","env[1]"]`)
	w.want("lingering", show(w.lingering), `["b"]`)
}

// leafText stands for the engine's values that are no JSON scalars.
type leafText struct{ text string }

func (l leafText) String() string { return l.text }

func TestOnlyAnIgnoredChangeIsIneffective(t *testing.T) {
	for _, row := range []struct {
		before, after, live string
		ignored             bool
	}{
		{`size: 1`, `size: 2`, `size: 1`, true},
		{`paused: true`, `paused: false`, `paused: true`, true},
		{`labels: {a: x, b: y}`, `labels: {a: x}`, `labels: {a: x, b: y}`, true},
		{`description: Old`, `description: old`, `description: Old`, true},
		{`description: Old`, `size: 0`, `description: Old`, true},
		{`env: [{name: A}, {name: B}]`, `env: [{name: A}]`, `env: [{name: A}, {name: B}]`, true},
		{`args: [a, b]`, `args: [b, a]`, `args: [a, b]`, true},
		{`version: "1.2"`, `version: "1.20"`, `version: "1.2"`, true},
		{`address: 10.0.0.1/24`, `address: 10.0.0.1`, `address: 10.0.0.1/24`, true},
		{`size: 1`, `size: 1, tier: b`, `size: 1`, true},
		{`size: 1, tier: a`, `size: 1, tier: b`, `size: 1`, false},
		{`size: 1`, `size: 1, clientSecret: b`, `size: 1`, false},
		{`size: 1`, `size: 1, paused: false`, `size: 1`, false},
		{`size: 1`, `size: 1, delay: 0s, count: "0", mode: MODE_UNSPECIFIED`, `size: 1`, false},
		{`protocol: TCP`, `protocol: tcp`, `protocol: TCP`, false},
		{`host: a.com.`, `host: a.com`, `host: a.com.`, false},
		{`address: 10.0.0.1/32`, `address: 10.0.0.1`, `address: 10.0.0.1/32`, false},
		{`version: 1.29.3-gke.1`, `version: "1.29"`, `version: 1.29.3-gke.1`, false},
		{`network: projects/p/global/networks/n`, `network: global/networks/n`, `network: projects/p/global/networks/n`, false},
		{`launchStage: GA`, `launchStage: BETA`, `launchStage: GA`, false},
		{`zones: [a, b]`, `zones: [b, a]`, `zones: [a, b]`, false},
		{`env: [{name: A}, {name: B}]`, `env: [{name: B}, {name: A}]`, `env: [{name: A}, {name: B}]`, false},
		{`size: 1, timeout: 300s`, `size: 1`, `size: 1, timeout: 300s`, false},
		{`size: 1, ports: [{name: http1}]`, `size: 1`, `size: 1, ports: [{name: http1}]`, false},
	} {
		w := &world{t: t, Input: Input{Schema: facts("")}, serve: func(map[string]any) map[string]any { return parse(row.live) }}
		w.apply(parse(row.before))
		if w.apply(parse(row.after)); (len(w.ineffective) > 0) != row.ignored {
			t.Errorf("from {%s} to {%s}: ineffective is %v", row.before, row.after, w.ineffective)
		}
	}
}

func TestLeavesNeedNotBeJSON(t *testing.T) {
	live := parse(`key: old, env: [{name: A, value: old}]`)
	in := Input{Applied: live, Observed: live, Live: live, Schema: facts("")}
	in.Desired = map[string]any{"key": leafText{"unknown"}, "env": []any{map[string]any{"name": "A", "value": leafText{"secret"}}}}
	r := Merge(in)
	if _, ineffective := Observe(in, r, live); len(ineffective) != 2 || r.Body["key"] != in.Desired["key"] {
		t.Errorf("the body is %v, and ineffective %v", r.Body, ineffective)
	}
}

func TestSecretsAreOnlySeenConcealed(t *testing.T) {
	w := &world{t: t}
	w.Conceal = func(declared, live any) any {
		if strings.Contains(show(declared), "$(secret") {
			return "hash:" + checksum(live)
		}
		return live
	}
	w.serve = func(body map[string]any) map[string]any {
		return parse(strings.Trim(strings.NewReplacer("$(secret.1)", "hunter1", "$(secret.2)", "hunter2").Replace(show(body)), "{}"))
	}
	for _, step := range []struct{ secret, changes string }{
		{"$(secret.1)", "args env[0] key"}, {"$(secret.1)", ""}, {"$(secret.2)", "args env[0].value key"}, {"plain", "args env[0].value key"},
	} {
		r := w.update(strings.ReplaceAll(`key: "S", args: ["S"], env: [{name: A, value: "S"}]`, "S", step.secret), step.changes)
		w.drifts("")
		if text := show([]any{r.Changes, w.Observed}); strings.Contains(text, "hunter") {
			t.Fatalf("a secret shows: %s", text)
		}
	}
}

func TestDiff(t *testing.T) {
	changes := Diff(parse(`same: 1.0, a: {b: 1}, l: [{x: 1}, {x: 2}], s: [1]`), parse(`same: 1, l: [{x: 3}], s: [1, 2], e: {}`))
	if got, want := listed(changes), "a.b e l[0].x l[1].x s"; got != want || !changes[0].Cleared || changes[1].Cleared {
		t.Fatalf("got %s (%+v), want %s", got, changes, want)
	}
}
