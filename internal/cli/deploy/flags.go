package deploy

import (
	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/cli/session"
	"github.com/dm-gateway/gateway/internal/deployment/model"
)

func policyFlags(cmd *cobra.Command, policy *model.Policy) {
	session.ChoiceFlag(cmd, &policy.Create, "create-policy", "", "`policy` for new resources",
		model.CreateOrAcquire, model.AcquireOnly, model.CreateOnly)
	deletePolicyFlag(cmd, &policy.Delete)
	cmd.Flags().BoolVar(&policy.FixDrift, "fix-drift", false, "put back the config's values where they were changed outside")
	selectionFlags(cmd, &policy.Selection)
}

func deletePolicyFlag(cmd *cobra.Command, policy *model.DeletePolicy) {
	session.ChoiceFlag(cmd, policy, "delete-policy", "", "`policy` for resources that leave", model.DeleteResources, model.AbandonResources)
}

// selectionFlags take one name each time, so that an empty one is refused and never means "everything".
func selectionFlags(cmd *cobra.Command, s *model.Selection) {
	cmd.Flags().StringArrayVar(&s.Targets, "target", nil, "only this `resource` or template instance, with what it depends on; may be repeated")
	cmd.Flags().StringArrayVar(&s.Excludes, "exclude", nil, "leave out this `resource` or template instance, with what depends on it; may be repeated")
	cmd.Flags().StringArrayVar(&s.Replace, "replace", nil, "delete this `resource` and make it again, even with no change; may be repeated")
}
