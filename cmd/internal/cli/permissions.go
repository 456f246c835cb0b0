package cli

import (
	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec"
)

func permissionsCommand(wiring Wiring) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "permissions -f FILE",
		Short: "Print the IAM policies that berth needs for a cluster on AWS",
		Long: `Print, as JSON, the IAM policy that each of berth's own AWS roles needs to create, change and delete
the cluster in a file. The server's credentials come first. This needs no server and no credentials.`,
		Example: `  berth permissions -f prod.yaml >permissions.json
  berth permissions -f prod.yaml -o yaml`,
		Args: cobra.NoArgs,
	}
	file := fileFlag(cmd, "a cluster in JSON or YAML")
	var out output
	out.register(cmd)
	ignoreServerFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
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
