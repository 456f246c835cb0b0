package cli

import (
	"cmp"
	"io"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/server/client"
)

// decisionCommand makes accept or deny. The decision holds only for the registration that the command shows.
func decisionCommand(use, short string, accept bool) *cobra.Command {
	var seen string
	cmd := workCommand(use, short, func(r *remote) (api.Operation, error) {
		cluster, etag, err := r.Get(r.Context(), r.args[0])
		if err != nil {
			return api.Operation{}, err
		}
		op, err := r.Decide(r.Context(), cluster.Name, client.Decision{Accept: accept, IfMatch: cmp.Or(seen, etag)})
		if err != nil {
			return op, err
		}
		// With --no-wait, standard output is the operation's ID alone.
		out := r.progressOut()
		if r.noWait {
			out = r.ErrOrStderr()
		}
		verb := "denied"
		if accept {
			verb = "accepted"
		}
		if r.output == "" {
			printf(out, "%s %s at ETag %s\n", verb, cluster.Name, etag)
			printRegistration(out, cluster)
		}
		return op, nil
	})
	cmd.Flags().StringVar(&seen, "if-match", "", "only if the cluster has this ETag, as berth get showed it")
	return cmd
}

// printRegistration lists all that an acceptance vouches for.
func printRegistration(w io.Writer, c api.Cluster) {
	s := c.Spec.Defaulted(c.Name)
	if s.Hub == nil {
		return
	}
	var rows [][]string
	for _, row := range [][]string{
		{"  issuer", cmp.Or(s.Identity.IssuerURL, "(none)")},
		{"  name on the hub", s.Hub.ManagedClusterName},
		{"  managed cluster", s.Hub.ManagedClusterARN},
		{"  hub", s.Hub.ClusterARN},
		{"  hub's context", s.Hub.Context},
		{"  driver", s.Hub.Driver},
	} {
		if row[1] != "" {
			rows = append(rows, row)
		}
	}
	printTable(w, rows)
}
