package cli

import (
	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec"
)

func permissionsCommand(wiring Wiring) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "permissions -f FILE | --import",
		Short: "Print the IAM policies that berth needs for a cluster on AWS",
		Long: `Print, as JSON, the IAM policy that each of berth's own AWS roles needs to create, change and delete
the cluster in a file. The server's credentials come first. This needs no server and no credentials.
With --import, print the one policy that berth import and berth scan need, which only reads.`,
		Example: `  berth permissions -f prod.yaml >permissions.json
  berth permissions -f prod.yaml -o yaml
  berth permissions --import`,
		Args: cobra.NoArgs,
	}
	file := cmd.Flags().StringP("file", "f", "", "a cluster in JSON or YAML, or - for standard input")
	surveying := cmd.Flags().Bool("import", false, "print the policy for berth import and berth scan")
	cmd.MarkFlagsOneRequired("file", "import")
	cmd.MarkFlagsMutuallyExclusive("file", "import")
	var out output
	out.register(cmd)
	ignoreServerFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *surveying {
			return out.printDocument(cmd, wiring.SurveyPermissions)
		}
		data, err := readFile(cmd, *file)
		if err != nil {
			return err
		}
		doc := document.Read(data)
		// The file may be that of a cluster which exists, and that needs its policy although a new one would be refused.
		doc.Provisioned = true
		doc.Accepted = []spec.Spec{doc.Spec}
		if faults := doc.Check(); len(faults) > 0 {
			printFaults(cmd.ErrOrStderr(), *file, faults)
			return errReported
		}
		roles, err := wiring.Permissions(doc.Cluster)
		if err != nil {
			return err
		}
		return out.printDocument(cmd, roles)
	}
	return cmd
}
