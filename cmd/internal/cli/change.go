package cli

import (
	"cmp"
	"io"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/server/client"
)

func patchCommand() *cobra.Command {
	var options client.WriteOptions
	var file *string
	var dryRun bool
	cmd := clientCommand(&cobra.Command{
		Use:   "patch NAME -f FILE",
		Short: "Change some fields of a cluster",
		Long: `Change a cluster with a JSON merge patch, written in JSON or YAML, and follow the operation until it
ends. Fields that the patch leaves out keep their values, and null removes a field. A list replaces
the whole list, unless you give --merge-lists.`,
		Example: `  echo 'spec: {tags: {team: payments}}' | berth patch dev -f -

  berth patch dev -f no-egress.yaml --allow-destructive

  # See what adding one role beside the others would do
  berth patch dev -f backup-role.yaml --merge-lists --dry-run`,
		Args: cobra.ExactArgs(1),
	}, func(r *remote) error {
		body, err := readFile(r.Command, *file)
		if err != nil {
			return err
		}
		if dryRun {
			op, err := r.PreviewPatch(r.Context(), r.args[0], body, options)
			return r.dryRun(*file, op, err)
		}
		written, err := r.Patch(r.Context(), r.args[0], body, options)
		if err != nil {
			return r.explain(*file, err)
		}
		return r.finishWrite(written)
	})
	addNoWaitFlag(cmd)
	file = fileFlag(cmd, "JSON or YAML")
	addWriteFlags(cmd, &options)
	addDryRunFlag(cmd, &dryRun)
	cmd.Flags().BoolVar(&options.MergeLists, "merge-lists", false, "merge each list whose entries have names by those; {name: NAME, $patch: delete} removes one")
	return cmd
}

func deleteCommand() *cobra.Command {
	var options client.DeleteOptions
	var dryRun bool
	cmd := clientCommand(&cobra.Command{
		Use:   "delete NAME",
		Short: "Tear a cluster down",
		Long: `Delete the resources that berth made for a cluster, and then forget the cluster. Borrowed resources
stay. The deletion stops before its first write if others still use a resource that it would delete.
berth orphans lists whatever could not be deleted.`,
		Example: `  berth delete dev --dry-run
  berth delete dev

  # Stop managing the cluster, and leave its resources in the cloud
  berth delete dev --retain`,
		Args: cobra.ExactArgs(1),
	}, func(r *remote) error {
		if dryRun {
			op, err := r.PreviewDelete(r.Context(), r.args[0], options)
			return r.dryRun(r.args[0], op, err)
		}
		return r.finishOperation(r.Delete(r.Context(), r.args[0], options))
	})
	addNoWaitFlag(cmd)
	cmd.Flags().BoolVar(&options.Force, "force", false, "skip the check for what others have in its resources; on Azure, others' records in its zones are deleted, and listed; on IBM Cloud, others' security groups and reserved IPs are deleted too")
	cmd.Flags().BoolVar(&options.Retain, "retain", false, "forget the cluster, and leave its resources and stack")
	cmd.Flags().StringVar(&options.IfMatch, "if-match", "", "only if the cluster has this ETag")
	addDryRunFlag(cmd, &dryRun)
	return cmd
}

func refreshCommand() *cobra.Command {
	return operationCommand(&cobra.Command{
		Use:   "refresh NAME",
		Short: "Check a cluster for drift",
		Long: `Compare the cloud with the spec that was last applied, and record the differences. Nothing is
written to the cloud. berth get NAME lists the differences.`,
		Example: "  berth refresh dev",
		Args:    cobra.ExactArgs(1),
	}, func(r *remote) (api.Operation, error) {
		return r.Refresh(r.Context(), r.args[0])
	})
}

func repairCommand() *cobra.Command {
	var options client.RepairOptions
	cmd := operationCommand(&cobra.Command{
		Use:   "repair NAME",
		Short: "Undo a cluster's drift",
		Long: `Read a cluster from the cloud and apply its spec again. A repair restores changed properties, makes
missing resources again, and removes access that others have added.

--adopt takes back a stack that berth itself made, and that the state backend still holds under this
name: after berth delete --retain, or after the database was lost. It reads no network, and takes
nothing that the stack lacks. For resources that another tool made, use berth import.`,
		Example: `  berth repair dev

  # Take back the resources that berth delete --retain left, after applying the spec again
  berth repair dev --adopt`,
		Args: cobra.ExactArgs(1),
	}, func(r *remote) (api.Operation, error) {
		return r.Repair(r.Context(), r.args[0], options)
	})
	cmd.Flags().BoolVar(&options.Adopt, "adopt", false, "take back berth's own stack of this name, which has no record; see also berth import")
	return cmd
}

// addWriteFlags adds the flags that apply and patch share.
func addWriteFlags(cmd *cobra.Command, options *client.WriteOptions) {
	cmd.Flags().BoolVar(&options.AllowDestructive, "allow-destructive", false, "accept that the change deletes or replaces resources")
	cmd.Flags().StringVar(&options.IfMatch, "if-match", "", "only if the cluster has this ETag")
}

// finishWrite follows the operation that a write started, if there is one. With -o it then prints the cluster.
func (r *remote) finishWrite(written client.Written) error {
	cluster := written.Cluster
	switch {
	case written.OperationID == "":
		return r.output.print(r.Command, cluster, func(w io.Writer) {
			printf(w, "%s needs no change in the cloud%s\n", cluster.Name, sandboxNote(cluster.Sandbox))
		})
	case r.noWait:
		return r.output.print(r.Command, cluster, func(w io.Writer) { printf(w, "%s\n", written.OperationID) })
	}
	_, outcome := r.follow(written.OperationID)
	if r.output == defaultOutput {
		return outcome
	}
	cluster, _, err := r.Get(r.Context(), cluster.Name)
	if err == nil {
		err = r.output.printDocument(r.Command, cluster)
	}
	return cmp.Or(outcome, err)
}
