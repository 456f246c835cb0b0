package cli

import (
	"cmp"
	"io"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/server/client"
)

func changeCommands() []*cobra.Command {
	var deletion client.DeleteOptions
	remove := workCommand("delete NAME", "Tear a cluster down", func(r *remote) (api.Operation, error) {
		return r.Delete(r.Context(), r.args[0], deletion)
	})
	remove.Flags().BoolVar(&deletion.Force, "force", false, "skip the look for what others have in its resources; on Azure, others' records in its zones are deleted, and listed")
	remove.Flags().BoolVar(&deletion.Retain, "retain", false, "forget the cluster, and leave its resources and stack")
	remove.Flags().StringVar(&deletion.IfMatch, "if-match", "", "only if the cluster has this ETag")

	var repairing client.RepairOptions
	repair := workCommand("repair NAME", "Refresh a cluster, then apply its spec", func(r *remote) (api.Operation, error) {
		return r.Repair(r.Context(), r.args[0], repairing)
	})
	repair.Flags().BoolVar(&repairing.Adopt, "adopt", false, "take over a stack of this name that berth has no record of")

	return []*cobra.Command{
		applyCommand(), patchCommand(), remove, repair,
		workCommand("refresh NAME", "Read a cluster from the cloud and report drift", func(r *remote) (api.Operation, error) {
			return r.Refresh(r.Context(), r.args[0])
		}),
		decisionCommand("accept NAME", "Accept a cluster's registration with its hub", true),
		decisionCommand("deny NAME", "Deny a cluster's registration with its hub", false),
		clientCommand("cancel OPERATION", "Cancel an operation once its steps in flight are done", cobra.ExactArgs(1), func(r *remote) error {
			op, err := r.Cancel(r.Context(), r.args[0])
			if err != nil {
				return err
			}
			return r.output.print(r.Command, op, func(w io.Writer) { printf(w, "cancelling the %s of %s\n", op.Kind, op.Cluster) })
		}),
	}
}

func patchCommand() *cobra.Command {
	var options client.WriteOptions
	var file *string
	cmd := waits(clientCommand("patch NAME -f FILE", "Change a cluster with a JSON merge patch", cobra.ExactArgs(1), func(r *remote) error {
		body, err := readFile(r.Command, *file)
		if err != nil {
			return err
		}
		written, err := r.Patch(r.Context(), r.args[0], body, options)
		if err != nil {
			return r.explain(*file, err)
		}
		return r.finishWrite(written)
	}))
	file = fileFlag(cmd, "JSON or YAML")
	writeFlags(cmd, &options)
	return cmd
}

func writeFlags(cmd *cobra.Command, options *client.WriteOptions) {
	cmd.Flags().BoolVar(&options.AllowDestructive, "allow-destructive", false, "accept that the change deletes or replaces resources")
	cmd.Flags().StringVar(&options.IfMatch, "if-match", "", "only if the cluster has this ETag")
}

func (r *remote) finishWrite(written client.Written) error {
	cluster := written.Cluster
	switch {
	case written.OperationID == "":
		return r.output.print(r.Command, cluster, func(w io.Writer) { printf(w, "%s needs no change%s\n", cluster.Name, sandboxNote(cluster.Sandbox)) })
	case r.noWait:
		return r.output.print(r.Command, cluster, func(w io.Writer) { printf(w, "%s\n", written.OperationID) })
	}
	_, outcome := r.follow(written.OperationID)
	if r.output == "" {
		return outcome
	}
	cluster, _, err := r.Get(r.Context(), cluster.Name)
	if err == nil {
		err = r.output.print(r.Command, cluster, nil)
	}
	return cmp.Or(outcome, err)
}

func orphansCommand() *cobra.Command {
	cmd := clientCommand("orphans", "List what deleted clusters left behind", cobra.NoArgs, func(r *remote) error {
		orphans, err := r.Orphans(r.Context())
		if err != nil {
			return err
		}
		return printList(r, orphans, []string{"CLUSTER", "TYPE", "ID", "CODE"}, func(o api.Orphans) (rows [][]string) {
			for _, resource := range o.Resources {
				rows = append(rows, []string{o.Cluster, resource.Type, resource.ID, resource.Code})
			}
			return rows
		})
	})
	var file string
	retry := workCommand("retry CLUSTER", "Try again now to delete a cluster's orphans", func(r *remote) (op api.Operation, err error) {
		var patch []byte
		if file != "" {
			if patch, err = readFile(r.Command, file); err != nil {
				return op, err
			}
		}
		return r.RetryOrphans(r.Context(), r.args[0], patch)
	})
	retry.Flags().StringVarP(&file, "file", "f", "", "a merge patch of the cluster that corrects its roles")
	cmd.AddCommand(retry, workCommand("abandon CLUSTER", "Give up on a cluster's orphans, and free its name", func(r *remote) (api.Operation, error) {
		return r.AbandonOrphans(r.Context(), r.args[0])
	}))
	return cmd
}
