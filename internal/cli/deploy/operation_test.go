package deploy

import (
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/model"
)

func TestAStoppedPlanIsNotToBeRunAgain(t *testing.T) {
	for plan, want := range map[string]string{"": "Run the command again", "plan-1": "plan and apply again"} {
		op := &model.Operation{Errors: model.Faults{{Code: model.CodeStopped}}, Provenance: model.Provenance{Plan: plan}}
		if hint := forThisCommand(op)[0].Hint; !strings.Contains(hint, want) {
			t.Errorf("with the plan %q, the hint is %q; want it to say %q", plan, hint, want)
		}
	}
}
