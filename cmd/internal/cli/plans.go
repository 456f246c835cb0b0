package cli

import (
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/server/api"
)

func plansCommand() *cobra.Command {
	cmd := clientCommand(&cobra.Command{
		Use:     "plans",
		Short:   "List the stored plans",
		Long:    "List the plans that the server has, newest first.",
		Example: "  berth plans --limit 10",
		Args:    cobra.NoArgs,
	}, func(r *remote) error {
		plans, err := r.Plans(r.Context())
		if err != nil {
			return err
		}
		return printList(r, plans, []string{"ID", "STATE", "CHANGES", "BY", "CREATED", "MESSAGE"}, func(p api.PlanSummary) [][]string {
			return [][]string{{p.ID, string(p.State), strconv.Itoa(p.Changes), p.RequestedBy, p.CreatedAt.Format(time.RFC3339), p.Message}}
		})
	})
	addPageFlags(cmd, allItems)
	return cmd
}
