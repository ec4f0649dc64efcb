package deployment_test

import (
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

// running is the service web with these containers.
func running(containers string, extra ...string) model.Request {
	return config(strings.Replace(service("IMAGE", extra...), "{image: IMAGE}", containers, 1))
}

func (w world) containers(fields ...string) string {
	var found []any
	for _, container := range w.outside("GET", webURL, nil)["template"].(map[string]any)["containers"].([]any) {
		for _, field := range fields {
			found = append(found, container.(map[string]any)[field])
		}
	}
	return string(mustJSON(found))
}

func (w world) deployContainers(containers string) {
	w.outside("PATCH", webURL+"?updateMask=template.containers", `{"template": {"containers": [`+containers+`]}}`)
}

func TestADeclaredFieldDisplacesItsAlternatives(t *testing.T) {
	w := newWorld(t)
	for _, step := range [][]string{
		{"{image: a}", "{image: a, startupProbe: {httpGet: {path: /}}}", `[{"httpGet":{"path":"/"}}]`},
		{"{image: a}", "{image: a, startupProbe: {failureThreshold: 3}}", "{image: a, startupProbe: {failureThreshold: 3, httpGet: {path: /}}}",
			`[{"failureThreshold":3,"httpGet":{"path":"/"},"periodSeconds":240,"timeoutSeconds":240}]`},
	} {
		for _, containers := range step[:len(step)-1] {
			w.apply(running(containers))
			w.isSettled(running(containers))
		}
		w.equal("probe", w.containers("startupProbe"), step[len(step)-1])
	}

	w.apply(running("{image: a, env: [{name: A, value: a}]}"))
	w.deployContainers(`{"image": "a", "env": [{"name": "A", "valueSource": {"secretKeyRef": {"secret": "s", "version": "1"}}}]}`)
	w.apply(running("{image: a, env: [{name: A, value: b}]}"))
	w.equal("env", w.containers("env"), `[[{"name":"A","value":"b"}]]`)
}

func TestPinnedTrafficCanBeTakenBack(t *testing.T) {
	w := newWorld(t)
	w.apply(running("{image: a}"))
	_, revision, _ := strings.Cut(w.live(webURL, "latestReadyRevision"), "/revisions/")
	latest := running("{image: a}", "traffic: [{type: TRAFFIC_TARGET_ALLOCATION_TYPE_LATEST, percent: 100}]")
	for _, latest.FixDrift = range []bool{false, true} {
		w.outside("PATCH", webURL+"?updateMask=traffic", `{"traffic": [{"type": "TRAFFIC_TARGET_ALLOCATION_TYPE_REVISION", "percent": 100, "revision": "`+revision+`"}]}`)
		w.apply(latest)
		w.equal("traffic", w.live(webURL, "traffic"), "[map[percent:100 type:TRAFFIC_TARGET_ALLOCATION_TYPE_LATEST]]")
	}
}

func TestDefaultsFollowWhatTheyWereMadeFrom(t *testing.T) {
	w := newWorld(t)
	const probed = "template.containers[0].startupProbe.tcpSocket.port"
	w.apply(running("{image: a}"))
	w.fails(w.try(running("{image: 'a:crash', ports: [{containerPort: 9000}]}")), model.CodeResourceError)
	w.equal("probed port", w.live(webURL, probed), "9000")
	w.apply(running("{image: a}"))
	w.equal("probed port", w.live(webURL, probed), "8080")

	w.apply(running("{image: a}, {name: proxy, image: envoy, ports: [{name: http1, containerPort: 81}]}"))
	w.equal("ports", w.containers("ports"), `[null,[{"containerPort":81,"name":"http1"}]]`)

	w = w.named("rules")
	for _, source := range []string{"", ", sourceTags: [web]"} {
		w.apply(config("- {name: ssh, type: compute.v1.firewall, properties: {allowed: [{IPProtocol: tcp}]" + source + "}}"))
	}
	w.equal("ranges", w.live(computeURL+"/global/firewalls/ssh", "sourceRanges"), "")
}

func TestAnEmptyBlockDisplacesTheServersDefault(t *testing.T) {
	w := newWorld(t)
	for _, policy := range []string{"", ", expirationPolicy: {}"} {
		request := config("- {name: events, type: pubsub.v1.topic, properties: {topic: events}}",
			"- {name: feed, type: pubsub.v1.subscription, properties: {subscription: feed, topic: $(ref.events.name)"+policy+"}}")
		w.apply(request)
		w.isSettled(request)
	}
	w.equal("policy", w.live("pubsub.googleapis.com/v1/projects/"+project+"/subscriptions/feed", "expirationPolicy"), "map[]")
}

func TestAContainerKeepsItsImageFromCIWhateverItIsCalled(t *testing.T) {
	w := newWorld(t)
	for _, edit := range []struct{ from, outside, to, want string }{
		{"{name: a, image: app}", `{"name": "a", "image": "ci"}`, "{name: b, image: app}", `["b","ci",null]`},
		{"{name: a, image: app}", `{"name": "a-1", "image": "ci"}`, "{name: a, image: app, args: [x]}", `["a-1","ci",["x"]]`},
		{"{image: app, args: [w]}", `{"image": "ci", "args": ["w"]}`, "{name: a, image: app, args: [x], ports: [{containerPort: 80}]}, {name: s, image: side}",
			`["a","ci",["x"],"s","side",null]`},
		{"{image: app}", `{"name": "s", "image": "side"}, {"name": "a", "image": "ci", "ports": [{"name": "http1", "containerPort": 8080}]}`,
			"{image: app, args: [x]}", `["s","side",null,"a","ci",["x"]]`},
		{"{image: app}", `{"image": "ci", "ports": [{"containerPort": 80}]}, {"image": "side"}`, "{image: app, args: [x]}", `[null,"ci",["x"],null,"side",null]`},
		{"{image: app, ports: [{containerPort: 80}]}, {image: side}", `{"image": "ci", "ports": [{"containerPort": 80}]}`,
			"{image: app, ports: [{containerPort: 80}], args: [x]}, {image: side}", `[null,"ci",["x"]]`},
	} {
		w.apply(running(edit.from))
		w.deployContainers(edit.outside)
		w.apply(running(edit.to))
		w.equal("containers", w.containers("name", "image", "args"), edit.want)
		w.destroy()
	}
}

func TestALaunchStageThatAFailedRolloutDroppedIsNoDrift(t *testing.T) {
	w := newWorld(t)
	preview := running("{image: a, readinessProbe: {httpGet: {path: /}}}", "launchStage: BETA")
	w.apply(preview)
	w.fails(w.try(running("{image: 'a:crash'}", "launchStage: BETA")), model.CodeResourceError)
	w.apply(preview)
	w.equal("stage", w.live(webURL, "launchStage"), "BETA")
	w.isSettled(preview)
}

func TestASecretThatOnlyAFailedRolloutHadIsNotShown(t *testing.T) {
	w := newWorld(t)
	w.makeSecret("first-hunter2")
	w.apply(running("{image: a}"))
	w.fails(w.try(running(`{image: 'a:crash', args: ["-p=$(secret.db)"], env: [{name: DSN, value: $(secret.db)}]}`)), model.CodeResourceError)
	w.hides(w.shown(w.preview(running("{image: a}")))+w.stored(), "hunter2")
}

func TestAMissingImageIsNotBlamedOnTheServicesName(t *testing.T) {
	w := newWorld(t)
	op := w.try(running("{image: 'a:missing'}"))
	w.fails(op, model.CodeResourceError, "Image 'a:missing' not found")
	w.hides(w.shown(op), "Check the name")
}

func TestAnOldSecretIsNotShownUnderAnotherVersionOfTheAPI(t *testing.T) {
	w := newWorld(t)
	w.makeSecret("first-hunter2")
	w.apply(running("{image: a, args: [$(secret.db)]}"))
	w.hides(w.shown(w.preview(config(`- name: web
  type: gcp-types/run-v1:namespaces.services
  properties: {location: us-central1, spec: {template: {spec: {containers: [{image: a, args: [x]}]}}}}`))), "hunter2")
}

func TestAuthorisedViewsSurviveEditsToADatasetsAccess(t *testing.T) {
	w := newWorld(t)
	const (
		url    = "bigquery.googleapis.com/bigquery/v2/projects/" + project + "/datasets/sales"
		owner  = `{"role":"OWNER","userByEmail":"a@example.com"}`
		reader = `{"role":"READER","userByEmail":"b@example.com"}`
		view   = `{"view":{"datasetId":"reports","projectId":"other","tableId":"totals"}}`
	)
	dataset := func(access string) model.Request {
		return config("- {name: sales, type: bigquery.v2.dataset, properties: {datasetReference: {datasetId: sales}, access: [" + access + "]}}")
	}
	w.apply(dataset(owner))
	w.outside("PATCH", url, `{"access": [`+view+`,`+owner+`]}`)
	for _, access := range []string{owner + "," + reader, owner + "," + strings.Replace(reader, "READER", "WRITER", 1), owner} {
		w.apply(dataset(access))
		w.equal("access", string(mustJSON(w.outside("GET", url, nil)["access"])), "["+view+","+access+"]")
		w.isSettled(dataset(access))
	}
	op := w.apply(dataset(owner + "," + strings.Replace(reader, "READER", "roles/bigquery.dataViewer", 1)))
	w.equal("warnings", len(op.Warnings), 0)
	w.apply(dataset(owner))
	w.equal("access", string(mustJSON(w.outside("GET", url, nil)["access"])), "["+view+","+owner+"]")
}

func TestASidecarThatFailedCanBeTakenOutAgain(t *testing.T) {
	w := newWorld(t)
	w.apply(running("{image: app}"))
	w.deployImage("ci")
	w.fails(w.try(running("{name: s, image: 'side:crash'}, {name: a, image: app, ports: [{containerPort: 80}]}")), model.CodeResourceError)
	w.apply(running("{name: a, image: app}"))
	w.equal("containers", w.containers("name", "image"), `["a","ci"]`)
}

func TestSharedVPCIsMadeAndUnmade(t *testing.T) {
	w := newWorld(t)
	shared := config(
		"- {name: host, type: compute.beta.xpnHost}",
		"- {name: guest, type: compute.beta.xpnResource, properties: {xpnResource: {id: guest-project, type: PROJECT}}, metadata: {dependsOn: [host]}}")
	for range 2 { // the second time, the project is known to be no host
		w.equal("plan", summary(w.plan(shared).Changes)[1], "CREATE guest")
		w.apply(shared)
		w.equal("host", w.live("compute.googleapis.com/compute/v1/projects/guest-project/getXpnHost", "name"), project)
		w.isSettled(shared)
		w.destroy()
		w.wrote("projects.disableXpnResource", "projects.disableXpnHost")
		w.nothingIsLeft()
	}
}

func TestBuildTriggerHasANameAndAnID(t *testing.T) {
	for _, place := range []string{"projects.triggers, properties: {", "projects.locations.triggers, properties: {location: us-central1, "} {
		w := openWorld(t, sandbox.Options{})
		trigger := func(file string) model.Request {
			return config("- {name: nightly, type: gcp-types/cloudbuild-v1:"+place+"filename: "+file+"}}",
				"- {name: events, type: pubsub.v1.topic, properties: {topic: events, labels: {trigger: $(ref.nightly.id)}}}")
		}
		w.apply(trigger("a.yaml"))
		w.isSettled(trigger("a.yaml"))
		w.apply(trigger("b.yaml"))
		w.wrote("triggers.patch")
		w.destroy()
		w.nothingIsLeft()
	}
}
