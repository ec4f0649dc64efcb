package deployment_test

import (
	"fmt"
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

const (
	ann    = "user:ann@example.com"
	viewer = "roles/browser"
)

func TestAGrantGoesWithItsLastClaim(t *testing.T) {
	w := newWorld(t)
	other, request := w.named("other"), config(projectGrant("ann", viewer, ann))
	w.apply(request)
	other.apply(request)
	other.wrote()
	w.destroy()
	w.wrote()
	other.destroy()
	w.equal("members", w.members(projectURL, viewer), []string{})
}

func TestAGrantThatWasThereFirstStays(t *testing.T) {
	w := newWorld(t)
	w.grantOutside(projectURL, `{"role": "`+viewer+`", "members": ["`+ann+`"]}`)
	w.apply(config(projectGrant("ann", viewer, ann)))
	w.destroy()
	w.equal("members", w.members(projectURL, viewer), []string{ann})
}

func TestAnAbandonedGrantStaysWhateverOthersDo(t *testing.T) {
	w := newWorld(t)
	other, request := w.named("other"), config(projectGrant("ann", viewer, ann))
	w.apply(request)
	other.apply(request)
	w.succeeded(w.tryDestroy(model.AbandonResources))
	other.destroy()
	w.equal("members", w.members(projectURL, viewer), []string{ann})
}

func TestAClaimThatRacesWithARemovalKeepsTheGrant(t *testing.T) {
	w := newWorld(t)
	request := config(projectGrant("ann", viewer, ann))
	w.apply(request)
	var late *model.Operation
	w.justBefore("setIamPolicy", func() {
		var err error
		if late, err = w.service.Create(t.Context(), w.named("other").target(), request); err != nil {
			t.Error(err)
		}
	})
	w.destroy()
	w.succeeded(w.wait(late, nil))
	w.equal("members", w.members(projectURL, viewer), []string{ann})
}

func TestRenamingOrEditingAGrantNeedsNoConsent(t *testing.T) {
	w := newWorld(t)
	w.apply(config(projectGrant("ann", viewer, ann)))
	w.apply(config(projectGrant("reader", viewer, ann)))
	w.wrote()
	w.apply(config(projectGrant("reader", viewer, "user:bob@example.com")))
	w.equal("members", w.members(projectURL, viewer), []string{"user:bob@example.com"})
	w.equal("recorded", w.recorded(), []string{"reader"})
}

func TestAnInvokerRemovedOutsideIsDrift(t *testing.T) {
	w := newWorld(t)
	request := config(service("app:1"), invokers("allUsers"))
	w.apply(request)
	w.outside("POST", webURL+":setIamPolicy", `{"policy": {}}`)
	w.warns(w.apply(request), "roles/run.invoker")
	w.wrote()
	request.FixDrift = true
	w.apply(request)
	w.equal("invokers", w.members(webURL, "roles/run.invoker"), []string{"allUsers"})
}

func TestManyGrantsShareFewWrites(t *testing.T) {
	w := newWorld(t)
	var grants []string
	for i := range 100 {
		grants = append(grants, projectGrant(fmt.Sprint("g", i), viewer, fmt.Sprintf("user:u%d@example.com", i)))
	}
	w.apply(config(grants...))
	if writes := len(w.writes()); writes > 25 {
		t.Errorf("100 grants took %d writes", writes)
	}
	w.equal("members", len(w.members(projectURL, viewer)), 100)
}

const redisAPI = `- name: api
  type: deploymentmanager.v2.virtual.enableService
  properties: {consumerId: "project:` + project + `", serviceName: redis.googleapis.com}`

func TestAServiceThatIsOffAlreadyIsReleased(t *testing.T) {
	w := newWorld(t)
	w.apply(config(redisAPI))
	w.cloud.Inject(sandbox.Fault{MethodID: "services.disable", Cut: true, Times: 1})
	w.destroy()
	w.nothingIsLeft()

	w.apply(config(redisAPI))
	w.cloud.Inject(sandbox.Fault{MethodID: "services.disable", Status: 400})
	w.fails(w.tryDestroy(""), model.CodeResourceError, "services.disable")
}

func TestAServiceIsDisabledWithItsLastClaim(t *testing.T) {
	w := newWorld(t)
	other, request := w.named("other"), config(redisAPI)
	w.apply(request)
	w.wrote("services.enable")
	w.isSettled(request)
	other.apply(request)
	other.wrote()
	w.destroy()
	w.wrote()
	other.destroy()
	w.wrote("services.disable")
}
