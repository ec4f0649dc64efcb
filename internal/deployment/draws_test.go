package deployment_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/deployment/transfer"
	"github.com/dm-gateway/gateway/internal/deployment/view"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/value"
)

// drawingApp draws a password, a suffix for a name, and a choice of one in two.
const drawingApp = `resources:
- {name: app, type: app.py, properties: {image: "app:1"}}
outputs: [{name: password, value: $(ref.app.password)}]
-- app.py --
import random, string, uuid

def generate_config(context):
    password = "".join(random.choice(string.ascii_letters + "*-+.") for _ in range(16))
    topic = "events-" + uuid.uuid4().hex[:8]
    env = [
        {"name": "PASSWORD", "value": password},
        {"name": "SIDE", "value": random.choice("ab")},
        {"name": "SCRIPT", "value": "start\nlisten " + topic + " --quiet"},
        {"name": "TOPIC", "value": "$(ref." + topic + ".name)"},
    ]
    container = {"image": context.properties["image"], "env": env}
    name = context.properties.get("service", "web")
    resources = [
        {"name": name, "type": "gcp-types/run-v2:projects.locations.services", "metadata": {"dependsOn": [topic]},
         "properties": {"location": "us-central1", "template": {"containers": [container]}}},
        {"name": topic, "type": "pubsub.v1.topic"},
    ]
    return {"resources": resources, "outputs": [{"name": "password", "value": password}]}
`

// edited is drawingApp with each text replaced by the one after it.
func (w world) edited(pairs ...string) model.Request {
	return w.withFiles(strings.NewReplacer(pairs...).Replace(drawingApp))
}

// The edits that several tests make.
var (
	newImage    = []string{"app:1", "app:2"}
	newInstance = []string{"resources:\n", "resources:\n- {name: first, type: app.py, properties: {image: x, service: other}}\n"}
	newScript   = []string{"--quiet", "--verbose", "env = [", `env = [{"name": "FIRST", "value": "1"},`}
	newLogin    = []string{"env = [", `env = [{"name": "LOGIN", "value": "admin:" + password},`}
)

func (w world) env(name string) string {
	w.Helper()
	for i := 0; w.live(webURL, fmt.Sprintf("template.containers[0].env[%d]", i)) != ""; i++ {
		if w.live(webURL, fmt.Sprintf("template.containers[0].env[%d].name", i)) == name {
			return w.live(webURL, fmt.Sprintf("template.containers[0].env[%d].value", i))
		}
	}
	w.Fatalf("web has no variable %s", name)
	return ""
}

func (w world) drawn() []string { return []string{w.env("PASSWORD"), w.env("SIDE"), w.env("TOPIC")} }

func (w world) asPlanner() world {
	w.actor = model.Actor{Name: "planner@example.com", Everywhere: true, Untrusted: true}
	return w
}

func (w world) manifest() *model.Manifest {
	w.Helper()
	manifests, _, err := w.service.Manifests(w.Context(), project, w.name, model.Page{})
	w.check(err)
	manifest, err := w.service.Manifest(w.Context(), project, w.name, manifests[0].Name, view.Detail{Texts: true, Sensitive: true})
	w.check(err)
	return manifest
}

// editExpansion changes what is stored of the current manifest.
func (w world) editExpansion(edit func(*state.Expansion)) {
	w.check(w.store.Write(w.Context(), func(tx *store.Tx) error {
		d, err := tx.LockDeployment(project, w.name)
		w.check(err)
		row, err := tx.Manifest(w.Context(), d.ID, d.Manifest)
		w.check(err)
		expansion, err := state.Decode[state.Expansion](row.Expansion)
		w.check(err)
		edit(&expansion)
		return tx.SetExpansion(row.ID, value.Encode(expansion))
	}))
}

// keepsItsValues takes a deployment of drawingApp through edits that must leave what it drew alone.
func (w world) keepsItsValues() {
	w.Helper()
	drawn := w.drawn()
	w.isSettled(w.edited())
	w.fails(w.try(w.edited("import random", "import nothing")), model.CodeExpansion)
	for _, edit := range [][]string{newImage, newInstance, newScript, newLogin} {
		w.equal("warnings", w.apply(w.edited(edit...)).Warnings, []model.Warning{})
		w.equal("values after "+edit[1], w.drawn(), drawn)
		w.equal("script", strings.HasSuffix(drawn[2], strings.Fields(w.env("SCRIPT"))[2]), true)
		w.isSettled(w.edited(edit...))
	}
	w.equal("login", w.env("LOGIN"), "admin:"+drawn[0])
	w.equal("output", w.manifest().Outputs[0].Value, drawn[0])

	anew := w.edited("type: app.py", "type: app.py, metadata: {draw: 2}")
	w.equal("warnings", w.plan(anew).Warnings, []model.Warning{})
	w.apply(anew)
	w.equal("is drawn anew", w.env("PASSWORD") != drawn[0], true)
	w.isSettled(anew)
}

func TestDrawnValuesStay(t *testing.T) {
	w := newWorld(t)
	w.apply(w.edited())
	w.keepsItsValues()
}

func TestValuesThatFormat1DrewStay(t *testing.T) {
	w := newWorld(t)
	w.apply(w.edited())
	w.editExpansion(func(e *state.Expansion) { e.Draws, e.Verbatim = nil, false })
	w.keepsItsValues()
}

// reimported hands the deployment to the gateway as Deployment Manager would have it, after an edit of its texts.
func (w world) reimported(edit *strings.Replacer, sourceEdit ...string) *model.ImportReport {
	manifest := w.manifest()
	foreign := transfer.Foreign{Manifest: "manifest-1", Created: time.Now(), Source: *w.edited(sourceEdit...).Source, Made: map[string]transfer.Made{}}
	w.editExpansion(func(e *state.Expansion) {
		foreign.Layout = edit.Replace(string(value.Encode(e.Manifest.Layout)))
		slices.Reverse(e.Manifest.Resources)
		foreign.ExpandedConfig = edit.Replace(string(value.Encode(e.Manifest.Expanded())))
	})
	for _, name := range w.recorded() {
		foreign.Made[name] = transfer.Made{Created: manifest.Created}
	}
	w.succeeded(w.tryDestroy(model.AbandonResources))
	report, err := w.service.Transfers.Import(w.Context(), w.target(), foreign, false)
	w.check(err)
	return report
}

func TestValuesThatDeploymentManagerDrewStay(t *testing.T) {
	w := newWorld(t)
	w.apply(w.edited())
	w.equal("warnings", w.reimported(strings.NewReplacer()).Warnings, []model.Warning{})
	w.keepsItsValues()
}

func TestADrawnPasswordThatAnImportWasNotToldStays(t *testing.T) {
	w := newWorld(t)
	w.apply(w.edited())
	drawn := w.drawn()
	w.reimported(strings.NewReplacer(drawn[0], value.Redacted))
	w.isSettled(w.edited())
	w.apply(w.edited(newImage...))
	w.equal("values", w.drawn(), drawn)
	w.equal("output", w.manifest().Outputs[0].Value, value.Redacted)
	w.warns(&model.Operation{Warnings: w.plan(w.edited(newLogin...)).Warnings}, "could not be matched with an earlier one")
}

func TestAnEarlierConfigThatNoLongerExpandsIsToldOf(t *testing.T) {
	w := newWorld(t)
	w.apply(w.edited())
	w.reimported(strings.NewReplacer(), "range", "xrange")
	w.warns(&model.Operation{Warnings: w.plan(w.edited()).Warnings}, "the earlier config no longer expands")
}

func TestTimeMovesBesideKeptValues(t *testing.T) {
	w := newWorld(t)
	timed := w.edited("env = [", `env = [{"name": "TIME", "value": context.env["current_time"] + " " + topic},`)
	w.apply(timed)
	drawn, then := w.drawn(), strings.Fields(w.env("TIME"))
	w.editExpansion(func(e *state.Expansion) { // as if it had been applied in 1970, with a seed that is lost
		e.Draws = &state.Draws{Time: 1}
		e.Manifest.Resources[0].Properties = value.Map(e.Manifest.Resources[0].Properties, func(leaf any) any {
			return strings.Replace(leaf.(string), then[0], "1", 1)
		})
	})
	w.apply(timed)
	now := strings.Fields(w.env("TIME"))
	w.equal("values", append(w.drawn(), now[1]), append(drawn, then[1]))
	w.equal("the time is today's", len(now[0]), len(then[0]))
}

func TestADeploymentMadeAgainDrawsAnewUnlessItIsRestored(t *testing.T) {
	w := newWorld(t)
	w.apply(w.edited())
	first := w.env("PASSWORD")
	archive, err := w.service.Transfers.Export(w.Context(), w.target())
	w.check(err)
	w.succeeded(w.tryDestroy(model.AbandonResources))
	_, err = w.service.Transfers.Restore(w.Context(), w.target(), archive, false)
	w.check(err)
	w.isSettled(w.edited())
	w.destroy()
	w.apply(w.edited())
	w.equal("is drawn anew", w.env("PASSWORD") != first, true)
}

func TestACreateThatFailedHalfWayKeepsWhatItDrew(t *testing.T) {
	w := newWorld(t)
	w.fails(w.try(w.edited("resources:\n", "resources:\n- {name: s, type: pubsub.v1.subscription, properties: {topic: projects/"+project+"/topics/none}}\n")), model.CodeResourceError)
	drawn := w.drawn()
	w.fails(w.try(w.edited("import random", "import nothing")), model.CodeExpansion)
	w.apply(w.edited())
	w.equal("values", w.drawn(), drawn)
}

func (w world) save(r model.Request) *model.SavedPlan {
	w.Helper()
	saved, err := w.service.SavePlan(w.Context(), w.target(), model.PlanRequest{Request: r})
	w.check(err)
	return saved
}

func TestAPlannersPlansKeepValuesAndApplyWhatTheyShowed(t *testing.T) {
	w := newWorld(t)
	planner := w.asPlanner()
	saved := planner.save(w.edited())
	w.apply(model.Request{Plan: saved.ID})
	drawn := w.drawn()
	w.equal("topic", strings.HasSuffix(drawn[2], "/"+saved.Changes[1].Resource), true)
	for _, edit := range [][]string{nil, newImage, newScript, newInstance} {
		w.apply(model.Request{Plan: planner.save(w.edited(edit...)).ID})
		w.equal("values", w.drawn(), drawn)
		w.equal("the planner's next plan", summary(planner.plan(w.edited(edit...)).Changes), []string{})
		w.isSettled(w.edited(edit...))
	}
}

func TestAPlannerLearnsNoDrawnPassword(t *testing.T) {
	w := newWorld(t)
	w.apply(w.edited())
	hidden := []string{w.env("PASSWORD")}
	w.editExpansion(func(e *state.Expansion) { hidden = append(hidden, e.Draws.Seed) })
	planner := w.asPlanner()
	for _, edit := range [][]string{
		newLogin,
		{`"PASSWORD"`, `"PLAIN"`},
		{`"password", "value"`, `"plain", "value"`, "app.password", "app.plain", `"web"`, `"copy"`},
		{"    env = [", "    raise Exception(password)\n    env = ["},
		{`"$(ref." + topic`, `"$(ref." + password`},
	} {
		plan, err := planner.service.Plan(w.Context(), planner.target(), w.edited(edit...))
		w.hides(string(mustJSON(plan))+fmt.Sprint(err), hidden...)
	}
	viewed, err := w.service.Manifest(w.Context(), project, w.name, w.manifest().Name, view.Detail{Texts: true})
	w.check(err)
	w.hides(string(mustJSON(viewed)), hidden...)
	_, err = w.service.SavePlan(w.Context(), planner.target(), model.PlanRequest{Request: w.edited(newLogin...)})
	w.equal("a plan with a stand-in is not saved", strings.Contains(fmt.Sprint(err), "an editor has to save"), true)
}
