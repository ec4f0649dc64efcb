package merge

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/dm-gateway/gateway/internal/document"
)

// facts is a schema by field name: every place has one, and a name means the same everywhere.
type facts string

func (f facts) is(names ...string) bool       { return slices.Contains(names, string(f)) }
func (f facts) Child(key string) Schema       { return facts(key) }
func (f facts) Items() Schema                 { return facts("") }
func (f facts) Open() bool                    { return f.is("labels", "annotations", "limits") }
func (f facts) OutputOnly() bool              { return f.is("generation", "state") }
func (f facts) InputOnly() bool               { return f.is("password", "seed") }
func (f facts) Immutable() bool               { return f.is("seed", "region") }
func (f facts) Unordered() bool               { return f.is("ranges", "rules") }
func (f facts) Restated() bool                { return f.is("launchStage") }
func (f facts) IsBookkeeping(key string) bool { return key == "client" }
func (f facts) Format() string {
	return map[facts]string{"timeout": "google-duration", "size": "int64", "expires": "google-datetime"}[f]
}
func (f facts) ListKey() string              { return map[facts]string{"mounts": "path"}[f] }
func (f facts) Alternatives(string) []string { return nil }
func (f facts) DerivedFrom(string) []string  { return nil }
func (f facts) SecondKey(string) string      { return "" }

// parse reads YAML's flow style, which is JSON without the noise.
func parse(text string) map[string]any {
	var v map[string]any
	if err := document.Unmarshal("test", []byte("{"+text+"}"), &v); err != nil {
		panic(err)
	}
	return clone(v)
}

var parsed sync.Map

func parseOnce(text string) map[string]any {
	known, ok := parsed.Load(text)
	if !ok {
		known, _ = parsed.LoadOrStore(text, parse(text))
	}
	return clone(known.(map[string]any))
}

func clone(v map[string]any) (copied map[string]any) {
	if err := document.DecodeJSON([]byte(show(v)), &copied); err != nil {
		panic(err)
	}
	return copied
}

func show(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func paths(texts ...string) []document.Path {
	all := make([]document.Path, len(texts))
	for i, text := range texts {
		if err := all[i].UnmarshalText([]byte(text)); err != nil {
			panic(err)
		}
	}
	return all
}

func listed(changes []Change) string {
	var texts []string
	for _, change := range changes {
		texts = append(texts, change.Path.String())
	}
	return strings.Join(texts, " ")
}

// serve is a model server. It fills in defaults, respells values, drops what it does not need and sorts a list.
func serve(body map[string]any) map[string]any {
	r := clone(body)
	fill := func(object any, defaults string) {
		if object == nil {
			return
		}
		for key, value := range parseOnce(defaults) {
			if o := asObject(object); o[key] == nil {
				o[key] = value
			}
		}
	}
	delete(r, "password")
	delete(r, "seed")
	if r["preview"] == nil {
		delete(asObject(r["annotations"]), "stage")
		if r["stage"] != nil {
			r["stage"] = "GA"
		}
	}
	if r["size"] != nil {
		r["size"] = spell(r["size"])
	}
	if r["timeout"] == "3.5s" {
		r["timeout"] = "3.500s"
	}
	if network, ok := r["network"].(string); ok && !strings.Contains(network, "/") {
		r["network"] = "https://www.googleapis.com/compute/v1/projects/p/global/networks/" + network
	}
	fill(r["retention"], `effective: today, state: ACTIVE`)
	for _, c := range asList(r["containers"]) {
		fill(c, `ports: [{name: http1, port: 8080}], probe: {period: 240, tcp: {port: 8080}}, resources: {idle: true}`)
		if isZero(asObject(c)["args"]) {
			delete(asObject(c), "args")
		}
		fill(asObject(c)["probe"], `period: 10`)
		fill(asObject(c)["resources"], `limits: {}`)
		limits := asObject(asObject(asObject(c)["resources"])["limits"])
		fill(limits, `cpu: 1000m, memory: 512Mi`)
		if limits["cpu"] == "1" {
			limits["cpu"] = "1000m"
		}
	}
	for _, rule := range asList(r["rules"]) {
		fill(rule, `action: allow`)
	}
	for _, key := range []string{"rules", "ranges"} {
		slices.SortFunc(asList(r[key]), func(a, b any) int { return strings.Compare(show(b), show(a)) })
	}
	for key, value := range r {
		if value == nil || value == false || isList(value) && isZero(value) || facts(key).Open() && len(asObject(value)) == 0 {
			delete(r, key)
		}
	}
	return r
}

// world is one resource at the model server, and what is stored about it.
type world struct {
	t           testing.TB
	Input       // as it stands between applies
	serve       func(map[string]any) map[string]any
	ineffective []document.Path
	lingering   []document.Path
}

func created(t testing.TB, config string) *world {
	w := &world{t: t, Input: Input{Schema: facts("")}, serve: serve}
	w.apply(parse(config))
	return w
}

func found(t testing.TB, live string) *world {
	return &world{t: t, Input: Input{Schema: facts(""), Live: serve(parse(live))}, serve: serve}
}

func (w *world) plan(desired map[string]any) Result {
	w.t.Helper()
	w.Desired = desired
	inputs := []any{w.Applied, w.Observed, w.Desired, w.Live}
	before := show(inputs)
	r := Merge(w.Input)
	if show(inputs) != before {
		w.t.Fatal("Merge modified its input")
	}
	return r
}

func (w *world) apply(desired map[string]any) Result {
	w.t.Helper()
	r, after := w.plan(desired), w.Live
	if len(r.Changes) > 0 || after == nil {
		after = w.serve(r.Body)
	}
	observed, ineffective := Observe(w.Input, r, after)
	w.lingering = Lingering(w.Input, r, after)
	w.Applied, w.Observed, w.Live, w.Unconfirmed, w.ineffective = clone(r.Applied), clone(observed), after, nil, ineffective
	return r
}

// fail is an apply whose write ends in an error, having landed or not.
func (w *world) fail(desired map[string]any, landed bool) {
	r := w.plan(desired)
	for _, path := range Touched(r.Changes) {
		w.Unconfirmed = append(w.Unconfirmed, paths(path.String())...)
	}
	if landed && len(r.Changes) > 0 {
		w.Live = w.serve(r.Body)
	}
}

// outside replaces top-level fields behind the gateway's back.
func (w *world) outside(fields string) {
	live := clone(w.Live)
	for key, value := range parse(fields) {
		put(live, key, value)
	}
	w.Live = w.serve(live)
}

// update applies a config, checks the paths that it changes, and that applying it again changes nothing.
func (w *world) update(config, changes string) Result {
	w.t.Helper()
	r := w.apply(parse(config))
	w.want("changes", listed(r.Changes), changes)
	w.want("changes of a second plan", listed(w.plan(parse(config)).Changes), "")
	return r
}

func (w *world) want(what, got, want string) {
	w.t.Helper()
	if got != want {
		w.t.Fatalf("%s: got %s, want %s\nlive: %s\nobserved: %s", what, got, want, show(w.Live), show(w.Observed))
	}
}

// has checks the live values that a path leads to.
func (w *world) has(path, values string) {
	w.t.Helper()
	w.want(path, show(append([]any{}, paths(path)[0].Lookup(w.Live)...)), show(parse("v: [" + values + "]")["v"]))
}

func (w *world) drifts(want string) {
	w.t.Helper()
	w.want("drift", listed(w.plan(w.Desired).Drift), want)
}
