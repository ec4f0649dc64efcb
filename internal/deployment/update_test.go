package deployment_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

func knativeService(annotations, templateSpec string) string {
	return fmt.Sprintf(`- name: web
  type: gcp-types/run-v1:namespaces.services
  properties:
    location: us-central1
    metadata: {annotations: {%s}}
    spec: {template: {%s}}`, annotations, templateSpec)
}

func TestADroppedLaunchStageIsNoChange(t *testing.T) {
	const (
		beta       = "run.googleapis.com/launch-stage: BETA"
		containers = "spec: {containers: [{image: 'app:1'}]}"
	)
	meshed := strings.Replace(service("app:1", "launchStage: BETA"), "{containers", "{serviceMesh: {mesh: m}, containers", 1)
	for version, steps := range map[string]struct{ plain, beta, preview, write string }{
		"v2": {service("app:1"), service("app:1", "launchStage: BETA"), meshed, "services.patch"},
		"v1": {knativeService("", containers), knativeService(beta, containers), knativeService(beta, "metadata: {annotations: {run.googleapis.com/mesh: m}}, "+containers), "services.replaceService"},
	} {
		t.Run(version, func(t *testing.T) {
			w := newWorld(t)
			w.apply(config(steps.beta))
			w.isSettled(config(steps.beta))
			for _, next := range []string{steps.preview, steps.plain} {
				w.equal("warnings", w.apply(config(next)).Warnings, []model.Warning{})
				w.wrote(steps.write)
				w.isSettled(config(next))
			}
			w.equal("stage", w.live(webURL, "launchStage"), "GA")
		})
	}
}

func TestASavedPlanKeepsAnImageThatCIReplaced(t *testing.T) {
	for _, ignored := range []bool{true, false} {
		for _, racing := range []bool{true, false} {
			t.Run(fmt.Sprintf("ignored=%v,racing=%v", ignored, racing), func(t *testing.T) {
				w := newWorld(t)
				scaled := func(instances int) model.Request {
					web := strings.Replace(service("app:1"), "{containers", fmt.Sprintf("{scaling: {maxInstanceCount: %d}, containers", instances), 1)
					if ignored {
						web += "\n  metadata: {ignoreChanges: ['template.containers[*].image']}"
					}
					return config(web)
				}
				w.apply(scaled(2))
				w.equal("plan", summary(w.preview(scaled(5)).Changes), []string{"UPDATE web template.scaling.maxInstanceCount:2>5(template)"})
				if racing {
					w.justBefore("services.patch", func() { w.deployImage("app:2") })
				} else {
					w.deployImage("app:2")
				}
				op := w.apply(model.Request{})
				w.equal("image", w.live(webURL, imagePath), "app:2")
				w.equal("scaling", w.live(webURL, "template.scaling.maxInstanceCount"), "5")
				w.isSettled(scaled(5))
				if ignored {
					w.equal("drift", w.drift(), []string{})
					return
				}
				w.warns(op, imagePath)
				w.equal("drift", w.drift(), []string{"UPDATE web " + imagePath + ":app:2>app:1(drift)"})
				w.apply(model.Request{Policy: model.Policy{FixDrift: true}})
				w.equal("image", w.live(webURL, imagePath), "app:1")
				w.equal("drift", w.drift(), []string{})
			})
		}
	}
}

func TestASavedPlanStopsIfItsOwnFieldHasChanged(t *testing.T) {
	w := newWorld(t)
	w.apply(config(service("app:1")))
	w.preview(config(service("app:2")))
	w.deployImage("hotfix:1")
	w.refuses(model.Request{}, model.CodeStalePlan, imagePath, "since the plan")

	w.preview(config(service("app:2")))
	w.justBefore("services.patch", func() { w.deployImage("hotfix:2") })
	w.fails(w.try(model.Request{}), model.CodeStalePlan, imagePath)
	w.equal("image", w.live(webURL, imagePath), "hotfix:2")
}

func TestASavedPlanDoesNothingThatItDidNotShow(t *testing.T) {
	w := newWorld(t)
	w.apply(config(service("app:1")))
	w.preview(config(service("app:1"), account))
	w.outside("DELETE", webURL, nil)
	w.refuses(model.Request{}, model.CodeStalePlan, "web: it now needs create")
}

func TestAPreviewAsksTheAPIToValidate(t *testing.T) {
	w := newWorld(t)
	request := config(service("app:1", "labels: {run.googleapis.com/mine: x}"))
	request.Preview = true
	w.refuses(request, model.CodeResourceError, "run.googleapis.com")
}

func TestAnIgnoreRuleSaysWhatItHoldsBack(t *testing.T) {
	w := newWorld(t)
	const rule = "  metadata: {ignoreChanges: ['annotations[\"example.com/team\"]']}"
	w.apply(config(service("app:1", "annotations: {example.com/team: red}"), rule))
	w.warns(w.apply(config(service("app:1"), rule)), `holds back the config's change to annotations["example.com/team"]`)
	w.wrote()
	w.apply(config(service("app:1")))
	w.equal("annotation", w.live(webURL, `annotations["example.com/team"]`), "")
}

func TestAResourceDeletedOutsideComesBackWithItsGrants(t *testing.T) {
	w := newWorld(t)
	const member = "serviceAccount:web-runner@" + project + ".iam.gserviceaccount.com"
	request := config(append(stack, projectGrant("logs", "roles/logging.logWriter", "serviceAccount:$(ref.runner.email)"))...)
	w.apply(request)
	w.outside("DELETE", webURL, nil)
	w.outside("DELETE", "iam.googleapis.com/v1/projects/"+project+"/serviceAccounts/"+strings.TrimPrefix(member, "serviceAccount:"), nil)
	w.restart()
	w.equal("drift", len(w.drift()), 3)
	w.apply(request)
	w.equal("invokers", w.members(webURL, "roles/run.invoker"), []string{"allUsers"})
	w.equal("log writers", w.members(projectURL, "roles/logging.logWriter"), []string{member})
	w.isSettled(request)
}

func TestARenameMovesTheRecord(t *testing.T) {
	w := newWorld(t)
	w.apply(config(stack...))
	renamed := config(strings.ReplaceAll(strings.Join(stack, "\n"), "runner.email", "robot.email"))
	renamed.Source.Config = strings.Replace(renamed.Source.Config, "name: runner", "name: robot", 1)
	w.equal("plan", summary(w.plan(renamed).Changes), []string{"MOVE robot"})
	w.apply(renamed)
	w.wrote()
	w.equal("recorded", w.recorded(), []string{"robot", "web"})
	w.destroy()
	w.wrote("services.delete", "serviceAccounts.delete")
}

func TestANewIdentityIsAReplacementThatNeedsConsent(t *testing.T) {
	w := newWorld(t)
	w.apply(config(stack...))
	next := strings.Replace(strings.Join(stack, "\n"), "accountId: web-runner}", "accountId: new-runner}", 1)
	w.refuses(config(next), model.CodeNoUpdateMethod, "accountId", "allowReplace")

	allowed := config(strings.Replace(next, "new-runner}", "new-runner}, metadata: {allowReplace: true}", 1))
	w.equal("plan", summary(w.preview(allowed).Changes), []string{
		"UPDATE web template.serviceAccount:web-runner@" + project + ".iam.gserviceaccount.com>$(ref.runner.email)(dependency)",
		"REPLACE runner accountId:web-runner>new-runner(template)",
	})
	w.apply(model.Request{})
	w.wrote("serviceAccounts.create", "services.patch", "serviceAccounts.delete")
	w.isSettled(allowed)
}

func TestTheOldResourceStaysWhileAFailedOneStillUsesIt(t *testing.T) {
	w := newWorld(t)
	w.apply(config(stack...))
	w.cloud.Inject(sandbox.Fault{MethodID: "services.patch", Status: 400, Times: 2})
	for range 2 {
		w.fails(w.try(config(service("app:1"))), model.CodeResourceError)
		w.equal("recorded", w.recorded(), []string{"runner", "web"})
	}
	w.apply(config(service("app:1")))
	w.equal("recorded", w.recorded(), []string{"web"})
}

func TestDataIsLostOnlyByApplyingAPreviewThatShowedIt(t *testing.T) {
	for name, lose := range map[string]func(world) model.Request{
		"removed": func(world) model.Request { return config(account) },
		"replaced": func(world) model.Request {
			return config(account, strings.Replace(bucket, "US}", "EU}, metadata: {allowReplace: true}", 1))
		},
		"vanished": func(w world) model.Request {
			w.outside("DELETE", "storage.googleapis.com/storage/v1/b/files", nil)
			return config(account, bucket)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.apply(config(account, bucket))
			request := lose(w)
			w.refuses(request, model.CodeDataLoss, "preview")
			w.equal("marked", w.preview(request).Changes[0].DataLoss, true)
			w.apply(model.Request{})
			w.isSettled(request)
			w.destroy()
			w.nothingIsLeft()
		})
	}
}

func TestAFailedReadIsNotTakenForAbsence(t *testing.T) {
	w := newWorld(t)
	w.apply(config(service("app:1")))
	for _, status := range []int{403, 500} {
		w.cloud.Inject(sandbox.Fault{MethodID: "services.get$", Status: status})
		w.refuses(config(service("app:2")), model.CodeResourceError)
		w.cloud.ClearFaults()
	}
	w.isSettled(config(service("app:1")))
}

func TestRollbackIsAnOrdinaryUpdate(t *testing.T) {
	w := newWorld(t)
	w.apply(config(service("app:1")))
	first, err := w.service.Deployment(t.Context(), project, w.name)
	w.check(err)
	w.apply(config(service("app:2"), account))
	w.equal("plan", summary(w.preview(model.Request{Manifest: first.Manifest}).Changes),
		[]string{"UPDATE web " + imagePath + ":app:2>app:1(template)", "DELETE runner"})
	w.apply(model.Request{})
	w.isSettled(config(service("app:1")))
}

// Each label is either the config's or an outsider's, so the right end state is always known.
func TestAnySequenceOfEditsAndOutsideWritesConverges(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w, random := newWorld(t), rand.New(rand.NewPCG(seed, 1))
			ours, theirs := map[string]string{}, map[string]string{}
			request := func() model.Request { return config(service("app:1", "labels: "+string(mustJSON(ours)))) }
			w.apply(request())
			for round := range 12 {
				key, value := fmt.Sprint(random.IntN(3)), fmt.Sprint("v", round)
				meddle := func() {
					live := w.outside("GET", webURL, nil)
					labels, _ := live["labels"].(map[string]any)
					if labels == nil {
						labels = map[string]any{}
					}
					labels["their"+key], theirs["their"+key], live["labels"] = value, value, labels
					w.outside("PATCH", webURL, live)
				}
				if _, declared := ours["our"+key]; declared && random.IntN(2) == 0 {
					delete(ours, "our"+key)
				} else {
					ours["our"+key] = value
				}
				switch random.IntN(4) {
				case 0:
					meddle()
				case 1:
					w.justBefore("services.patch", meddle)
				case 2:
					w.cloud.Inject(sandbox.Fault{MethodID: "services.patch", Cut: true, Times: 1})
				}
				w.apply(request())
				w.isSettled(request())
				want := map[string]any{}
				for _, labels := range []map[string]string{ours, theirs} {
					for key, value := range labels {
						want[key] = value
					}
				}
				labels, _ := w.outside("GET", webURL, nil)["labels"].(map[string]any)
				w.equal("labels", labels, want)
			}
		})
	}
}

func TestRecordSetsFollowTheirListAndSurviveRenames(t *testing.T) {
	w := newWorld(t)
	const (
		address = "{type: A, ttl: 60, rrdatas: [192.0.2.1]}"
		text    = "{type: TXT, ttl: 60, rrdatas: [hello]}"
		alias   = "{type: CNAME, ttl: 60, rrdatas: [example.org.]}"
	)
	deploy := func(name string, records ...string) {
		t.Helper()
		request := config("- {name: zone, type: dns.v1.managedZone, properties: {dnsName: example.com., description: Ours}}", fmt.Sprintf(`- name: %s
  type: gcp-types/dns-v1:resourceRecordSets
  properties: {name: www.example.com., managedZone: $(ref.zone.name), records: [%s]}`, name, strings.Join(records, ", ")))
		w.apply(request)
		var live []string
		for _, set := range w.outside("GET", "dns.googleapis.com/dns/v1/projects/"+project+"/managedZones/zone/rrsets", nil)["rrsets"].([]any) {
			if set := set.(map[string]any); set["name"] == "www.example.com." {
				live = append(live, fmt.Sprintf("{type: %v, ttl: %v, rrdatas: %v}", set["type"], set["ttl"], set["rrdatas"]))
			}
		}
		slices.Sort(live)
		w.equal("record sets", live, records)
		w.isSettled(request)
	}
	deploy("www", address, text)
	deploy("www", text)
	deploy("www", alias)
	deploy("site", alias)
	deploy("site", address)
	deploy("edited-and-renamed", address, text)
}

func TestWhatLayInsideAReplacedResourceIsMadeAgain(t *testing.T) {
	w := newWorld(t)
	in := func(region string) model.Request {
		return config(strings.Replace(database(""), "us-central1", region, 1), "  metadata: {allowReplace: true}",
			"- {name: shop, type: sqladmin.v1beta4.database, properties: {instance: main}, metadata: {dependsOn: [main]}}")
	}
	w.apply(in("us-central1"))
	w.preview(in("europe-west1"))
	w.apply(model.Request{})
	w.wrote("instances.delete", "instances.insert", "databases.insert")
	w.isSettled(in("europe-west1"))
}

func TestAPlanReadsANewChainAllAtOnce(t *testing.T) {
	w := newWorld(t)
	const length = 20
	chain := []string{"- {name: topic0, type: pubsub.v1.topic}"}
	for i := 1; i < length; i++ {
		chain = append(chain, fmt.Sprintf("- {name: topic%d, type: pubsub.v1.topic, metadata: {dependsOn: [topic%d]}}", i, i-1))
	}
	var reads sync.WaitGroup
	reads.Add(length)
	w.cloud.Before(func(sandbox.Call) { // no read is answered until all have come
		reads.Done()
		reads.Wait()
	})
	w.equal("changes", len(w.plan(config(chain...)).Changes), length)
}

func TestAMoveToAnotherVersionKeepsDrift(t *testing.T) {
	for edit, writes := range map[string][]string{"": nil, "labels: {team: red}": {"services.patch"}} {
		t.Run(edit, func(t *testing.T) {
			w := newWorld(t)
			w.apply(config(knativeService("", "spec: {containers: [{image: 'app:1'}]}")))
			w.deployImage("app:2")
			moved := config(service("app:1", edit))
			w.warns(w.apply(moved), imagePath)
			w.wrote(writes...)
			w.isSettled(moved)
			w.equal("drift", w.drift(), []string{"UPDATE web " + imagePath + ":app:2>app:1(drift)"})
			w.apply(config(service("app:3")))
			w.equal("image", w.live(webURL, imagePath), "app:3")
		})
	}
}
