package cli

import (
	"io"

	"github.com/spf13/cobra"
)

func validateCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "validate -f FILE [-f FILE]...", Short: "Check clusters' files, without a server", Args: cobra.NoArgs}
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
				cluster.Spec = cluster.Spec.Defaulted(cluster.Name)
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
