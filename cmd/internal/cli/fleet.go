package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/spec/status"
)

func fleetCommand() *cobra.Command {
	var selectors []string
	var health string
	cmd := clientCommand(&cobra.Command{
		Use:   "fleet [WORD...]",
		Short: "List the clusters by health, the gravest first",
		Long: `List the clusters as the console's first page does. Each word must be in a cluster's name, health,
cause, place or labels. KEY=VALUE tests a label or a condition.`,
		Example: `  berth fleet --limit 20
  berth fleet AccessDenied env=prod
  berth fleet --health stalled`,
		Args: cobra.ArbitraryArgs,
	}, func(r *remote) error {
		clusters, err := r.Fleet(r.Context(), client.FleetQuery{Selectors: selectors, Search: strings.Join(r.args, " "), Health: status.Health(health)})
		if err != nil {
			return err
		}
		return printList(r, clusters, []string{"NAME", "HEALTH", "WHERE", "CAUSE"}, func(c api.ClusterHealth) [][]string {
			var cause string
			if c.Cause != nil {
				cause = c.Cause.Reason + ": " + c.Cause.Message
			}
			if c.Paused && c.Health != status.HealthPaused {
				c.Title += ", paused"
			}
			return [][]string{{c.Name, c.Title, c.Cloud + " " + c.Region, cause}}
		})
	})
	addPageFlags(cmd, allItems)
	cmd.Flags().StringVar(&health, "health", "", "only clusters that are stalled, failing, attention, changing, paused or ready")
	cmd.Flags().StringArrayVarP(&selectors, "label", "l", nil, "only clusters that match this Kubernetes selector; repeatable")
	return cmd
}
