package deployment_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

const innerNetwork = "- {name: inner, type: compute.v1.network, properties: {autoCreateSubnetworks: false}}"

func subnetOfInner(name, addresses string) string {
	return fmt.Sprintf("- {name: %s, type: compute.v1.subnetwork, properties: {region: us-east1, network: $(ref.inner.selfLink), ipCidrRange: %s}}", name, addresses)
}

func TestAChangeThatTheAPIIgnoresFailsUntilItIsResolved(t *testing.T) {
	w := newWorld(t)
	labelled := func(team, metadata string) model.Request {
		return config(withMetadata(strings.Replace(noticesTopic, "topic: notices", "topic: notices, labels: {team: "+team+"}", 1), metadata))
	}
	w.apply(labelled("red", ""))
	w.cloud.Inject(sandbox.Fault{MethodID: `topics\.patch$`, Status: http.StatusOK, Body: string(mustJSON(w.outside("GET", noticesURL, nil)))})
	w.fails(w.try(labelled("blue", "")), model.CodeNoEffect, "labels.team", "ignoreChanges")
	w.equal("plan", summary(w.plan(labelled("blue", "")).Changes), []string{"UPDATE notices labels.team:red>blue(template)"})
	w.equal("plan with a rule", summary(w.plan(labelled("blue", "ignoreChanges: [labels]")).Changes), []string{})
	w.isSettled(labelled("red", ""))
}

func TestARevisionThatGetsNoTrafficWarns(t *testing.T) {
	w := newWorld(t)
	w.apply(config(service("app:1")))
	serving := w.live(webURL, "latestReadyRevision")
	w.outside("PATCH", webURL+"?updateMask=traffic",
		`{"traffic": [{"type": "TRAFFIC_TARGET_ALLOCATION_TYPE_REVISION", "percent": 100, "revision": "`+serving[strings.LastIndex(serving, "/")+1:]+`"}]}`)
	w.warns(w.apply(config(service("app:2"))), "traffic")
}

func TestOnlySomeValuesNeedAReplacement(t *testing.T) {
	w := newWorld(t)
	w.apply(config(innerNetwork, subnetOfInner("nodes", "10.0.0.0/24")))
	w.apply(config(innerNetwork, subnetOfInner("nodes", "10.0.0.0/23")))
	w.wrote("subnetworks.expandIpCidrRange")
	w.refuses(config(innerNetwork, subnetOfInner("nodes", "10.0.0.0/25")), model.CodeNoUpdateMethod, "ipCidrRange", "allowReplace")
	w.apply(config(innerNetwork, withMetadata(subnetOfInner("nodes", "10.0.0.0/25"), "allowReplace: true")))
	w.wrote("subnetworks.delete", "subnetworks.insert")
}

func TestAnotherTypeIsNamedAsTheCause(t *testing.T) {
	w := newWorld(t)
	w.apply(config(service("app:1")))
	w.refuses(config("- {name: web, type: pubsub.v1.topic}"), model.CodeNoUpdateMethod, "web: type: changing type makes it another resource")
}

func TestAWarningOfAPropertyHasItsPlace(t *testing.T) {
	w := newWorld(t)
	w.warns(w.apply(config("- {name: news, type: pubsub.v1.topic, properties: {state: ACTIVE}}")), ":2: properties.state: is ignored")
}

func TestWhatIsInUseIsReplacedOnlyUnderANewName(t *testing.T) {
	w := newWorld(t)
	address := func(subnet string) string {
		return "- {name: ip, type: compute.v1.address, metadata: {allowReplace: true}, " +
			"properties: {name: ip-in-" + subnet + ", region: us-east1, addressType: INTERNAL, subnetwork: $(ref." + subnet + ".selfLink)}}"
	}
	w.apply(config(innerNetwork, subnetOfInner("nodes", "10.0.0.0/24"), address("nodes")))
	w.refuses(config(innerNetwork, withMetadata(subnetOfInner("nodes", "10.9.0.0/24"), "allowReplace: true"), address("nodes")),
		model.CodeNoUpdateMethod, "while ip uses it", "new name")
	renamed := config(innerNetwork, subnetOfInner("pods", "10.9.0.0/24"), address("pods"))
	w.apply(renamed)
	w.isSettled(renamed)
}

func TestARenameThatClashesKeepsTheOldResource(t *testing.T) {
	w := newWorld(t)
	w.apply(config(innerNetwork, noticesTopic, subnetOfInner("old", "10.0.0.0/24")))
	for range 2 {
		op := w.try(config(innerNetwork, subnetOfInner("new", "10.0.0.0/24")))
		w.fails(op, model.CodeResourceError)
		w.warns(op, "old stays for now")
		w.equal("recorded", w.recorded(), []string{"inner", "old"})
	}
}

func TestAChildThatCannotBeDeletedGoesWithItsParent(t *testing.T) {
	w := newWorld(t)
	w.apply(config(sqlInstance, sqlDatabase))
	w.cloud.Inject(sandbox.Fault{MethodID: `databases\.delete$`, Status: http.StatusBadRequest})
	w.preview(config(sqlInstance))
	w.fails(w.try(model.Request{}), model.CodeResourceError)

	w.cloud.Inject(sandbox.Fault{MethodID: `instances\.delete$`, Status: http.StatusBadRequest, Times: 1})
	w.fails(w.tryDestroy(""), model.CodeResourceError)
	w.equal("recorded", w.recorded(), []string{"db", "orders"})
	w.destroy()
	w.nothingIsLeft()
}
