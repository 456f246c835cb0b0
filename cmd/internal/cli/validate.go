package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/stacks/cloud"
)

func validateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate -f FILE [-f FILE]...",
		Short: "Check clusters' files",
		Long: `Check clusters' files, and print each fault with its line. This needs no server and no credentials,
so it cannot tell whether the cloud has what a spec borrows; berth preview can.`,
		Example: `  berth validate -f dev.yaml -f prod.yaml

  # Print the cluster with its defaults filled in
  berth validate -f dev.yaml -o yaml`,
		Args: cobra.NoArgs,
	}
	files := filesFlag(cmd)
	var out output
	out.register(cmd)
	ignoreServerFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		sources, err := readSources(cmd, *files)
		if err != nil {
			return err
		}
		var outcome error
		for _, s := range sources {
			if problem := s.invalid(); len(problem.Errors) > 0 {
				outcome = errReported
				err = out.print(cmd, problem, func(w io.Writer) { printFaults(w, s.file, problem.Errors) })
			} else {
				cluster := s.doc.Cluster
				cluster.Spec = cloud.Defaulted(cluster.Name, cluster.Spec).Spec
				err = out.print(cmd, cluster, func(w io.Writer) { printf(w, "%s is valid\n", cluster.Name) })
			}
			if err != nil {
				return err
			}
		}
		return outcome
	}
	return cmd
}
