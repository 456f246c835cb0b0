package cli

import (
	"cmp"
	"io"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec"
)

func validateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate -f FILE|DIR...",
		Short: "Check clusters' files",
		Long: `Check clusters' files, and print each fault with its line. This needs no server and no credentials,
so it cannot tell whether the cloud has what a spec borrows; berth preview can.`,
		Example: `  berth validate -f dev.yaml -f prod.yaml
  berth validate -f clusters/

  # Print the cluster with its defaults filled in
  berth validate -f dev.yaml -o yaml`,
		Args: cobra.NoArgs,
	}
	files := filesFlag(cmd)
	_ = cmd.MarkFlagRequired("file") // It was just defined.
	var out output
	out.register(cmd)
	ignoreServerFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		sources, err := readSources(cmd, *files)
		if err != nil {
			return err
		}
		return validate(cmd, out, sources)
	}
	return cmd
}

// validate prints the faults of every cluster before anything else. With -o it prints a document for each cluster.
func validate(cmd *cobra.Command, out output, sources []source) error {
	clashes := document.Clashes(sources)
	faulty := 0
	for _, s := range sources {
		faults := s.Check()
		var result any = invalid(faults)
		if len(faults) > 0 {
			faulty++
		} else {
			result = spec.Cluster{Name: s.Name, Labels: s.Labels, Spec: cloud.Defaulted(s.Name, s.Spec).Spec}
		}
		if err := out.print(cmd, result, func(w io.Writer) { printFaults(w, s.File, faults) }); err != nil {
			return err
		}
	}
	if len(clashes) > 0 {
		return cmp.Or(out.print(cmd, invalid(clashes), func(w io.Writer) { printFaults(w, "", clashes) }), errReported)
	}
	switch w := cmd.OutOrStdout(); {
	case out != defaultOutput:
	case len(sources) > 1:
		printf(w, "%d of %d clusters are valid\n", len(sources)-faulty, len(sources))
	case faulty == 0:
		printf(w, "%s is valid\n", sources[0].Name)
	}
	if faulty > 0 {
		return errReported
	}
	return nil
}
