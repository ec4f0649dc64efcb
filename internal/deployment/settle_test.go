package deployment_test

import (
	"testing"
	"time"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

const addressURL = "compute.googleapis.com/compute/v1/projects/" + project + "/regions/us-central1/addresses/ip"

// address has labels, which take a second call.
func address(tier string) model.Request {
	return config("- {name: ip, type: compute.v1.address, properties: {region: us-central1, labels: {tier: " + tier + "}}}")
}

func TestACreateWhoseSecondCallIsRefusedCanBeMended(t *testing.T) {
	w := newWorld(t)
	w.cloud.Inject(sandbox.Fault{MethodID: "addresses.setLabels", Status: 400})
	w.fails(w.try(address("Bad")), model.CodeResourceError)
	w.fails(w.try(address("Bad")), model.CodeResourceError)
	w.apply(config("- {name: ip, type: compute.v1.address, properties: {region: us-central1}}"))
	w.destroy()
	w.nothingIsLeft()
}

func TestTheSecondCallOfACreateIsNotForgotten(t *testing.T) {
	w := newWorld(t)
	w.cloud.Inject(sandbox.Fault{MethodID: "addresses.setLabels", Status: 400, Times: 2})
	w.fails(w.try(address("web")), model.CodeResourceError)
	w.apply(address("web"))
	w.equal("label", w.live(addressURL, "labels.tier"), "web")
	w.isSettled(address("web"))
}

func TestAGrantThatAnotherClaimedDuringAnInterruptedRemovalIsPutBack(t *testing.T) {
	w := newWorld(t)
	other, request := w.named("other"), config(projectGrant("ann", viewer, ann))
	w.apply(request)
	w.cloud.Inject(sandbox.Fault{MethodID: "setIamPolicy", Status: 403, Times: 1})
	w.fails(w.tryDestroy(""), model.CodeResourceError)
	other.apply(request)
	other.wrote()
	w.outside("POST", projectURL+":setIamPolicy", `{"policy": {}}`) // the removal lands late
	w.destroy()
	w.equal("members", w.members(projectURL, viewer), []string{ann})
	other.destroy()
	w.equal("members", w.members(projectURL, viewer), []string{})
}

func TestAServiceThatAnotherClaimedDuringAnInterruptedRemovalIsPutBack(t *testing.T) {
	w := newWorld(t)
	other, request := w.named("other"), config(redisAPI)
	w.apply(request)
	w.cloud.Inject(sandbox.Fault{MethodID: "services.disable", Status: 403, Times: 1})
	w.fails(w.tryDestroy(""), model.CodeResourceError)
	other.apply(request)
	w.outside("POST", "serviceusage.googleapis.com/v1/projects/"+project+"/services/redis.googleapis.com:disable", "{}")
	w.destroy()
	other.isSettled(request)
}

func TestACreateUnderWayIsNotAbandonedForWantOfItsName(t *testing.T) {
	onFakeClock(t, sandbox.Options{Rollout: 10 * time.Second}, func(w world) {
		w.cloud.Inject(sandbox.Fault{MethodID: "operations.get", Status: 403})
		w.fails(w.try(config(`- name: key
  type: gcp-types/cloudresourcemanager-v3:tagKeys
  properties: {parent: projects/`+project+`, shortName: tier}`)), model.CodeResourceError)
		w.fails(w.tryDestroy(""), model.CodeResourceError, "ABANDON")
		w.cloud.ClearFaults()
		w.destroy()
		w.nothingIsLeft()
	})
}

func TestAGrantIsNotRetriedAfterItsOperationWasStopped(t *testing.T) {
	onFakeClock(t, sandbox.Options{}, func(w world) {
		w.cloud.Inject(sandbox.Fault{MethodID: "setIamPolicy", Status: 429})
		op, err := w.service.Create(w.Context(), w.target(), config(projectGrant("ann", viewer, ann)))
		w.check(err)
		time.Sleep(20 * time.Second)
		_, err = w.service.Stop(w.Context(), w.target(), "")
		w.fails(w.wait(op, err), model.CodeStopped)
		w.cloud.ClearFaults()
		time.Sleep(5 * time.Minute)
		w.equal("members", w.members(projectURL, viewer), []string{})
	})
}
