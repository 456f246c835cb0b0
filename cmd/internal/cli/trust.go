package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec/status"
)

func trustCommand() *cobra.Command {
	var all bool
	var policy string
	var selectors []string
	cmd := clientCommand(&cobra.Command{
		Use:   "trust NAME | --all",
		Short: "List whom roles and private links let in",
		Long: `List who can use each of a cluster's roles and private links, together with any access that others
had added by the last drift check. With --all, list that for every cluster.`,
		Example: `  berth trust dev

  # Who can reach a policy, anywhere in the fleet
  berth trust --all --policy arn:aws:iam::aws:policy/AdministratorAccess`,
		Args: cobra.MaximumNArgs(1),
	}, func(r *remote) error {
		if all == (len(r.args) == 1) {
			return errors.New("give either a cluster's name or --all")
		}
		if all {
			return r.listTrust(policy, selectors)
		}
		if err := r.refuseFlags("a NAME", "policy", "label", "limit", "cursor"); err != nil {
			return err
		}
		trust, err := r.Trust(r.Context(), r.args[0])
		if err != nil {
			return err
		}
		if r.output == defaultOutput {
			printTrustNotes(r.OutOrStdout(), trust)
		}
		return r.output.printRecord(r.Command, trust)
	})
	cmd.Flags().BoolVar(&all, "all", false, "list every cluster")
	cmd.Flags().StringVar(&policy, "policy", "", "only the roles with this: a managed policy's ARN or name, or an Azure role's name or GUID")
	cmd.Flags().StringArrayVarP(&selectors, "label", "l", nil, "only clusters that match this Kubernetes selector; repeatable")
	addPageFlags(cmd, allItems)
	return cmd
}

// printTrustNotes says, in YAML's comments, how far the list that follows can be believed.
func printTrustNotes(w io.Writer, trust api.Trust) {
	if trust.CheckedAt == nil {
		printf(w, "# This has not been compared with the cloud; berth refresh does that.\n")
	}
	if len(trust.UnfinishedRoles)+len(trust.UnfinishedLinks) > 0 {
		printf(w, "# WARNING: a change that has not finished may have granted more. See unfinishedRoles and unfinishedLinks.\n")
	}
	if len(trust.Drift) > 0 {
		printf(w, "# WARNING: access in the cloud differs from what roles and links say. See drift.\n")
	}
}

func (r *remote) listTrust(policy string, selectors []string) error {
	entries, err := r.FleetTrust(r.Context(), policy, selectors...)
	if err != nil {
		return err
	}
	return printList(r, entries, []string{"CLUSTER", "ROLE OR LINK", "LETS IN", "PERMITS", "NOTE"}, func(entry api.ClusterTrust) [][]string {
		note := "as last checked"
		switch {
		case len(entry.Drift) > 0:
			note = "the cluster's access has drifted; see berth trust " + entry.Cluster
		case entry.CheckedAt == nil:
			note = "not compared with the cloud"
		}
		return append(trustRows(entry.Cluster, entry.Roles, entry.Links, note),
			trustRows(entry.Cluster, entry.UnfinishedRoles, entry.UnfinishedLinks, "from a change that has not finished")...)
	})
}

func trustRows(cluster string, roles []status.TrustedRole, links []status.TrustedLink, note string) (rows [][]string) {
	for _, role := range roles {
		trusts := strings.Join(role.Trusts, ", ")
		remark := note
		if len(role.Changed) > 0 {
			trusts = "UNKNOWN; the spec has " + trusts
			remark = "CHANGED IN THE CLOUD: " + strings.Join(role.Changed, ", ") + "; see berth trust " + cluster
		}
		rows = append(rows, []string{cluster, role.Name, trusts, fmt.Sprintf("%.200s", strings.Join(role.Permits, ", ")), remark})
	}
	for _, link := range links {
		rows = append(rows, []string{cluster, link.Name, strings.Join(slices.Concat(link.Principals, link.CIDRs), ", "), fmt.Sprint("port ", link.Port), note})
	}
	return rows
}
