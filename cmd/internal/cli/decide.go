package cli

import (
	"cmp"
	"io"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/cloud"
)

func acceptCommand() *cobra.Command {
	return decisionCommand(&cobra.Command{
		Use:   "accept NAME",
		Short: "Accept a cluster's registration with its hub",
		Long: `Let a cluster register with its Open Cluster Management hub, and print what was accepted. To be sure
that the registration is the one that you reviewed, give the ETag that berth get NAME showed.`,
		Example: `  berth accept spoke
  berth accept spoke --if-match "$etag"`,
		Args: cobra.ExactArgs(1),
	}, client.Decision{Accept: true})
}

func denyCommand() *cobra.Command {
	return decisionCommand(&cobra.Command{
		Use:   "deny NAME",
		Short: "Deny a cluster's registration with its hub",
		Long: `Refuse a cluster's registration with its Open Cluster Management hub, or withdraw an earlier
acceptance.`,
		Example: "  berth deny spoke",
		Args:    cobra.ExactArgs(1),
	}, client.Decision{Accept: false})
}

// decisionCommand completes accept or deny. It sends the decision with the cluster's ETag, so that the decision holds
// only for the registration that the command prints.
func decisionCommand(cmd *cobra.Command, decision client.Decision) *cobra.Command {
	cmd.Flags().StringVar(&decision.IfMatch, "if-match", "", "only if the cluster has this ETag, as berth get showed it")
	return operationCommand(cmd, func(r *remote) (api.Operation, error) {
		cluster, etag, err := r.Get(r.Context(), r.args[0])
		if err != nil {
			return api.Operation{}, err
		}
		decision.IfMatch = cmp.Or(decision.IfMatch, etag)
		op, err := r.Decide(r.Context(), cluster.Name, decision)
		if err != nil {
			return op, err
		}
		// With --no-wait, standard output is the operation's ID alone.
		out := r.progressOut()
		if r.noWait {
			out = r.ErrOrStderr()
		}
		verb := "denied"
		if decision.Accept {
			verb = "accepted"
		}
		if r.output == defaultOutput {
			printf(out, "%s %s at ETag %s\n", verb, cluster.Name, etag)
			printRegistration(out, cluster)
		}
		return op, nil
	})
}

// printRegistration lists all that an acceptance vouches for.
func printRegistration(w io.Writer, c api.Cluster) {
	var rows [][]string
	for _, fact := range cloud.Defaulted(c.Name, c.Spec).RegistrationFacts() {
		rows = append(rows, []string{"  " + fact.Label, fact.Text})
	}
	printTable(w, rows)
}
