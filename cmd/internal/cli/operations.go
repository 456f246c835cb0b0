package cli

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/server/api"
)

// defaultOperationsLimit is how many operations are listed without --limit.
const defaultOperationsLimit = 20

func operationsCommand() *cobra.Command {
	var id string
	var wait time.Duration
	cmd := clientCommand(&cobra.Command{
		Use:   "operations [NAME]",
		Short: "List the operations of one cluster or of all, newest first",
		Long: `List operations, newest first, or show one in full. An operation is one piece of work on a cluster:
an up, a refresh, a repair, a preview or a destroy.`,
		Example: `  berth operations dev

  # Start a change, and wait for it later
  id=$(berth apply -f dev.yaml --no-wait)
  berth operations --id "$id" --wait 10m`,
		Args: cobra.MaximumNArgs(1),
	}, func(r *remote) error {
		if id != "" {
			return r.showOperation(id, wait)
		}
		if r.Flags().Changed("wait") {
			return errors.New("--wait needs the operation to wait for; give it with --id")
		}
		return r.listOperations()
	})
	addPageFlags(cmd, defaultOperationsLimit)
	cmd.Flags().StringVar(&id, "id", "", "show this one operation in full")
	cmd.Flags().DurationVar(&wait, "wait", 0, "with --id, wait this long for it to end")
	return cmd
}

func (r *remote) showOperation(id string, wait time.Duration) error {
	if err := r.refuseFlags("--id", "limit", "cursor"); err != nil {
		return err
	}
	op, err := r.operationOf(r.optionalName(), id, wait)
	if err != nil {
		return err
	}
	return r.output.printRecord(r.Command, op)
}

func (r *remote) listOperations() error {
	operations, err := r.Operations(r.Context(), r.optionalName(), 0)
	if err != nil {
		return err
	}
	return printList(r, operations, []string{"ID", "CLUSTER", "KIND", "STATE", "BY", "CREATED"}, func(op api.Operation) [][]string {
		return [][]string{{op.ID, op.Cluster + sandboxNote(op.Sandbox), string(op.Kind), string(op.State), op.RequestedBy, op.CreatedAt.Format(time.RFC3339)}}
	})
}

// operationOf returns the operation with an ID. Unless cluster is "", the operation must belong to that cluster.
func (r *remote) operationOf(cluster, id string, wait time.Duration) (api.Operation, error) {
	op, err := r.Operation(r.Context(), id, wait)
	if err == nil && cluster != "" && op.Cluster != cluster {
		return op, fmt.Errorf("operation %s is of %s, not of %s; berth operations %[3]s lists that cluster's", id, op.Cluster, cluster)
	}
	return op, err
}

func logsCommand() *cobra.Command {
	var id string
	cmd := clientCommand(&cobra.Command{
		Use:   "logs NAME",
		Short: "Print the events of a cluster's latest operation",
		Long: `Print the events of a cluster's latest operation, and follow the operation if it has not ended. The
events hold the full text of the cloud's errors.`,
		Example: `  berth logs dev
  berth logs dev --operation "$id"`,
		Args: cobra.ExactArgs(1),
	}, func(r *remote) error {
		op, err := r.chosenOrLatestOperation(r.args[0], id)
		if err != nil {
			return err
		}
		var printErr error
		op, err = r.Follow(r.Context(), op.ID, func(event api.Event) {
			printErr = errors.Join(printErr, r.output.print(r.Command, event, func(w io.Writer) { printEvent(w, event) }))
		})
		if err == nil && r.output == defaultOutput {
			printSummary(r.OutOrStdout(), op)
		}
		return errors.Join(err, printErr)
	})
	cmd.Flags().StringVar(&id, "operation", "", "this operation rather than the latest")
	return cmd
}

// chosenOrLatestOperation returns the cluster's operation with an ID, or its latest operation if id is "".
func (r *remote) chosenOrLatestOperation(cluster, id string) (api.Operation, error) {
	if id != "" {
		return r.operationOf(cluster, id, 0)
	}
	latest, err := r.Operations(r.Context(), cluster, 1)
	if err != nil {
		return api.Operation{}, err
	}
	if len(latest) == 0 {
		return api.Operation{}, fmt.Errorf("no cluster %q has had an operation; berth get lists the clusters", cluster)
	}
	return latest[0], nil
}

func cancelCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:   "cancel OPERATION",
		Short: "Cancel an operation once its steps in flight are done",
		Long: `Cancel an operation by its ID. The steps in flight finish, and nothing is rolled back. Apply the
spec again, or repair the cluster, to finish the change.`,
		Example: `  berth cancel "$id"`,
		Args:    cobra.ExactArgs(1),
	}, func(r *remote) error {
		op, err := r.Cancel(r.Context(), r.args[0])
		if err != nil {
			return err
		}
		return r.output.print(r.Command, op, func(w io.Writer) { printf(w, "cancelling the %s of %s\n", op.Kind, op.Cluster) })
	})
}
