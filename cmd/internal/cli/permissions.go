package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/permissions"
)

func permissionsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "permissions -f FILE", Short: "Print the IAM policy that each of berth's own AWS roles needs for a cluster, without a server", Args: cobra.NoArgs,
	}
	file := fileFlag(cmd, "a cluster in JSON or YAML")
	out := output("json")
	out.register(cmd)
	ignoreServerFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		data, err := readFile(cmd, *file)
		if err != nil {
			return err
		}
		doc := spec.Read(data)
		// The file may be that of a cluster which exists, and that needs its policy although a new one would be refused.
		doc.Provisioned = true
		doc.Accepted = []spec.Spec{doc.Spec}
		if faults := doc.Check(); len(faults) > 0 {
			printFaults(cmd.ErrOrStderr(), *file, faults)
			return errReported
		}
		roles, err := permissions.For(doc.Cluster)
		if err != nil {
			return err
		}
		return out.print(cmd, api.List[permissions.Role]{Items: roles}, func(io.Writer) {})
	}
	return cmd
}
