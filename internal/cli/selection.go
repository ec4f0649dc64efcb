package cli

import (
	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/deployment/model"
)

// selectionFlags take one name each time, so that an empty one is refused and never means "everything".
func selectionFlags(cmd *cobra.Command, s *model.Selection) {
	cmd.Flags().StringArrayVar(&s.Targets, "target", nil, "only this `resource` or template instance, with what it depends on; may be repeated")
	cmd.Flags().StringArrayVar(&s.Excludes, "exclude", nil, "leave out this `resource` or template instance, with what depends on it; may be repeated")
	cmd.Flags().StringArrayVar(&s.Replace, "replace", nil, "delete this `resource` and make it again, even with no change; may be repeated")
}
