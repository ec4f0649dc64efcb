package traits_test

import (
	"testing"

	"github.com/dm-gateway/gateway/internal/provider/providertest"
)

func TestOnlyGooglesOwnGrantsAreBookkeeping(t *testing.T) {
	projects := providertest.Builtin(t, "gcp-types/cloudresourcemanager-v1:projects")
	const agent = "serviceAccount:service-12@serverless-robot-prod.iam.gserviceaccount.com"
	for grant, want := range map[[2]string]bool{
		{"roles/run.serviceAgent", agent}:                  true,
		{"roles/owner", agent}:                             false,
		{"roles/run.serviceAgent", "user:eve@example.com"}: false,
	} {
		if got := projects.Traits().IsBookkeepingGrant(grant[0], grant[1]); got != want {
			t.Errorf("%v: got %t", grant, got)
		}
	}
}
