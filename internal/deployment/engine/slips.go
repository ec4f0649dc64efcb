package engine

import (
	"fmt"
	"slices"

	"github.com/dm-gateway/gateway/internal/deployment/config"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/value"
)

// refuseSlips finds a plan that may remove something only because a part of the config was lost, as under a repeated key.
func refuseSlips(c *config.Config, steps []*Step) (faults model.Faults) {
	at := slices.IndexFunc(steps, func(step *Step) bool { return step.Removes() || len(step.Revokes) > 0 })
	if at < 0 {
		return nil
	}
	effect := "delete " + steps[at].Resource
	if !steps[at].Removes() {
		effect = "revoke a grant of " + steps[at].Resource
	}
	for _, slip := range c.Manifest.Slips {
		faults = append(faults, model.Fault{
			Code: model.CodeConditionNotMet, Position: slip.Position.String(), Path: slip.Path,
			Message: fmt.Sprintf("%s, and this update would %s", slip.Message, effect), Hint: "mend the config first",
		})
	}
	return faults
}

// refuseMisplaced finds the fields that the API would drop although it has them elsewhere. One that the resource
// was applied or imported with stays a warning, so that the config goes on working.
func refuseMisplaced(want *Want, have *state.Record) error {
	if len(want.Warnings) == 0 || !want.Kind.Traits().Addressed {
		return nil
	}
	problems := want.Type.Checker().Misplaced(value.Placeholders(want.Properties))
	problems = slices.DeleteFunc(problems, func(problem document.Problem) bool {
		if have == nil {
			return false
		}
		path, _ := document.ParsePath(problem.Path)
		_, known := value.At(have.Properties, path)
		return known
	})
	if len(problems) == 0 {
		return nil
	}
	return want.Node.PropertyFaults(problems)
}
