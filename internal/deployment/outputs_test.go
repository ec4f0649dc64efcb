package deployment_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/view"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/template/reference"
	"github.com/dm-gateway/gateway/internal/testenv"
)

// offering is a config with a service account, and the given outputs beside its address.
func offering(outputs ...string) model.Request {
	return config(account, "outputs:", "- {name: account, value: $(ref.runner.email)}", strings.Join(outputs, "\n"))
}

func (w world) described() *model.Deployment {
	w.Helper()
	d, err := w.service.Deployment(w.Context(), project, w.name)
	w.check(err)
	return d
}

func TestAnOutputInUseStays(t *testing.T) {
	w := newWorld(t)
	base := w.named("base")
	base.apply(offering("- {name: tag, value: '1'}"))
	app := config(service("'nginx:$(out.base.tag)'", "description: $(out."+project+"/base.account)"))
	w.apply(app)
	w.equal("image", w.live(webURL, imagePath), "nginx:1")
	w.equal("description", w.live(webURL, "description"), "web-runner@"+project+".iam.gserviceaccount.com")
	w.isSettled(app)

	base.refuses(offering(), model.CodeOutputInUse, "the output tag of deployment base is used by dep")
	base.fails(base.tryDestroy(""), model.CodeOutputInUse, "output account", "output tag")
	base.wrote()
	base.fails(base.tryDestroy(model.AbandonResources), model.CodeOutputInUse)

	w.apply(config(service("nginx", "description: $(out.base.account)")))
	base.apply(offering())
	w.destroy()
	base.destroy()
	w.nothingIsLeft()
}

func TestANewValueMakesConsumersStale(t *testing.T) {
	w := newWorld(t)
	base := w.named("base")
	app := config(service("'nginx:$(out.base.tag)'"))
	base.apply(offering("- {name: tag, value: '1'}"))
	w.apply(app)
	base.apply(offering("- {name: tag, value: '1'}", "- {name: other, value: x}"))
	w.equal("stale", w.described().Stale, false)

	next := offering("- {name: tag, value: '2'}")
	w.equal("changed outputs", base.plan(next).ChangedOutputs, []string{"tag"})
	w.equal("warnings", base.plan(next).Warnings, []model.Warning{
		{Code: model.WarnOutput, Message: "the output tag of deployment base is used by dep, and this may give it a new value"},
	})
	w.equal("warnings of an unused output", len(base.plan(offering("- {name: tag, value: '1'}", "- {name: other, value: z}")).Warnings), 0)
	base.apply(next)
	w.equal("stale", w.described().Stale, true)
	w.equal("consumers", base.described().UsedBy, []model.OutputUse{{Project: project, Deployment: "dep", Output: "tag", Stale: true}})
	w.equal("plan", summary(w.plan(app).Changes), []string{"UPDATE web " + imagePath + ":nginx:1>nginx:2(dependency)"})
	w.apply(app)
	w.equal("uses", w.described().Uses, []model.OutputUse{{Project: project, Deployment: "base", Output: "tag"}})
}

func TestAFailedConsumerKeepsItsOutputsAndARefusedOneDoesNot(t *testing.T) {
	w := newWorld(t)
	base := w.named("base")
	base.apply(offering())
	w.refuses(config(service("nginx", "description: $(out.base.account)", "scaling: many")), model.CodeConditionNotMet)
	w.equal("consumers", base.described().UsedBy, []model.OutputUse{})
	w.fails(w.try(config(service("nginx", "description: $(out.base.account)"),
		"- {name: sub, type: pubsub.v1.subscription, properties: {topic: projects/"+project+"/topics/none}}")), model.CodeResourceError)
	base.fails(base.tryDestroy(""), model.CodeOutputInUse)
}

func TestNoOneBeginsToUseWhatIsBeingDeleted(t *testing.T) {
	w := newWorld(t)
	base := w.named("base")
	base.apply(offering())
	var late *model.Operation
	w.justBefore("serviceAccounts.delete", func() {
		late = w.wait(w.service.Apply(w.Context(), w.target(), config(service("nginx", "description: $(out.base.account)"))))
	})
	base.destroy()
	w.fails(late, model.CodeReferenceNotFound, "is being deleted")
	w.nothingIsLeft()
}

func TestMistakenOutputs(t *testing.T) {
	w := newWorld(t)
	w.named("base").apply(offering("- {name: lost, value: $(ref.runner.nothingOfTheKind)}"))
	for written, phrase := range map[string]string{
		"$(out.base.acount)":   `config.yaml:7: web: properties.description: $(out.base.acount): deployment base has no output "acount"; did you mean "account"`,
		"$(out.bass.account)":  `has no deployment "bass"; did you mean "base"`,
		"$(out.base.lost)":     "has no value",
		"$(out.dep.account)":   "cannot use its own outputs",
		"$(out.base)":          "names no output",
		"$(out./base.account)": "names no output",
		"$(out.base.account":   "no closing parenthesis",
	} {
		op := w.try(config(service("nginx", "description: "+written)))
		if !strings.Contains(op.Errors.Error(), phrase) {
			t.Errorf("%s: got %v, want %q", written, op.Errors, phrase)
		}
		w.wrote()
	}
}

func TestSensitiveOutputsStaySensitive(t *testing.T) {
	w := newWorld(t)
	const literal = "correct-horse-battery"
	w.named("base").apply(offering("- {name: password, value: " + literal + "}"))
	app := config(service("nginx", "description: is $(out.base.password)"), "outputs: [{name: passed, value: $(out.base.password)}]")
	plan := w.plan(app)
	op := w.apply(app)
	w.equal("description", w.live(webURL, "description"), "is "+literal)
	manifest, err := w.service.Manifest(w.Context(), project, w.name, op.Manifest, view.Detail{Texts: true})
	w.check(err)
	resources, err := w.service.Resources(w.Context(), project, w.name)
	w.check(err)
	steps, err := w.service.Steps(w.Context(), project, op.Name)
	w.check(err)
	if shown := string(mustJSON([]any{plan, op, manifest, resources, steps, w.described()})); strings.Contains(shown, literal) {
		t.Errorf("a viewer sees the password: %s", shown)
	}
	w.isSettled(app)
}

func TestOutputsOfAnotherProject(t *testing.T) {
	w := newWorld(t)
	const shared, third = "shared-project", "third-project"
	producer := model.Target{Project: shared, Name: "base", Actor: w.actor}
	run := func(op *model.Operation, err error) *model.Operation {
		w.check(err)
		op, err = w.service.Wait(w.Context(), shared, op.Name)
		w.check(err)
		return op
	}
	w.succeeded(run(w.service.Apply(w.Context(), producer, offering("- {name: password, value: correct-horse}",
		"- {name: borrowed, value: robot@"+third+".iam.gserviceaccount.com}"))))
	runningAs := func(output string) model.Request {
		return config(strings.Replace(service("nginx"), "template: {", "template: {serviceAccount: $(out."+shared+"/"+output+"), ", 1))
	}

	w.actor = model.Actor{Name: "dev@example.com", Projects: []string{project}, Foreign: []string{shared, third}}
	for _, output := range []string{"base.account", "bass.account"} {
		w.refuses(runningAs(output), model.CodeReferenceNotFound, "takes a viewer there")
	}
	w.actor.Viewable = []string{shared}
	w.refuses(runningAs("base.password"), model.CodeReferenceNotFound, "takes an editor")
	if op := w.try(runningAs("base.borrowed")); !strings.Contains(op.Errors.Error(), "project "+third) {
		t.Errorf("an output let through an account of a third project: %v", op.Errors)
	}
	w.apply(runningAs("base.account"))

	producer.Actor = model.Actor{Name: "ops@example.com", Projects: []string{shared}}
	w.fails(run(w.service.Delete(w.Context(), producer, "", "")), model.CodeOutputInUse, "used by a deployment of another project")
}

func TestTemplatesGetTheValuesOfInstancesOutputs(t *testing.T) {
	testenv.Require(t, "python3")
	w := newWorld(t)
	with := func(r model.Request, text string) model.Request {
		r.Source.Imports = []template.Import{{Name: "t.jinja", Content: text}}
		return r
	}
	offer := func(names string) {
		w.named("base").apply(with(config("- {name: lists, type: t.jinja}"), "resources: []\noutputs: [{name: topics, value: "+names+"}]"))
	}
	offer("[first, second]")
	for _, spelling := range []string{"base.lists.topics", project + ".base.lists.topics", project + "/base.lists.topics"} {
		app := with(config("- {name: all, type: t.jinja, properties: {names: $(out."+spelling+")}}"),
			"resources:\n{% for name in properties.names %}\n- {name: {{ name }}, type: pubsub.v1.topic, properties: {topic: {{ name }}}}\n{% endfor %}")
		w.apply(app)
		w.equal("resources", w.recorded(), []string{"first", "second"})
	}
	earlier := w.described().Manifest
	offer("[first]")
	w.equal("stale", w.described().Stale, true)
	w.apply(model.Request{Manifest: earlier})
	w.equal("stale after going back to what was expanded with the old value", w.described().Stale, true)
}

func TestAPlanMayAssumeOutputsThatAreStillToCome(t *testing.T) {
	w := newWorld(t)
	target := w.target()
	for _, output := range w.named("base").plan(offering()).ChangedOutputs {
		target.Assume.Changed = append(target.Assume.Changed, reference.OutputName{Project: project, Deployment: "base", Output: output})
	}
	plan, err := w.service.Plan(w.Context(), target, config(service("nginx", "description: $(out.base.account)")))
	w.check(err)
	w.equal("plan", summary(plan.Changes), []string{"CREATE web"})
	_, err = w.service.Plan(w.Context(), target, config(service("nginx", "description: $(out.base.acount)")))
	if faults, _ := errors.AsType[model.Faults](err); !strings.Contains(faults.Error(), `did you mean "account"`) {
		t.Errorf("got %v", err)
	}
}

func TestARestoredConsumerKeepsItsUses(t *testing.T) {
	w := newWorld(t)
	base := w.named("base")
	base.apply(offering())
	w.apply(config(service("nginx", "description: $(out.base.account)")))
	archive, err := w.service.Transfers.Export(w.Context(), w.target())
	w.check(err)
	w.succeeded(w.tryDestroy(model.AbandonResources))
	_, err = w.service.Transfers.Restore(w.Context(), w.target(), archive, false)
	w.check(err)
	base.fails(base.tryDestroy(""), model.CodeOutputInUse)
}
