package cli

import (
	"cmp"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// operationCommand makes cmd a client command that calls start, and follows the operation that start returns.
func operationCommand(cmd *cobra.Command, start func(*remote) (api.Operation, error)) *cobra.Command {
	addNoWaitFlag(cmd)
	return clientCommand(cmd, func(r *remote) error { return r.finishOperation(start(r)) })
}

// finishOperation follows the operation that a request has started, unless the request has failed.
func (r *remote) finishOperation(op api.Operation, err error) error {
	if err != nil {
		return err
	}
	if r.noWait {
		return r.output.print(r.Command, op, func(w io.Writer) { printf(w, "%s\n", op.ID) })
	}
	op, err = r.follow(op.ID)
	if op.ID == "" || r.output == defaultOutput {
		return err
	}
	return errors.Join(err, r.output.printDocument(r.Command, op))
}

func addNoWaitFlag(cmd *cobra.Command) {
	cmd.Flags().Bool("no-wait", false, "return once the request is accepted")
}

// progressOut keeps progress out of the way of output that a program reads.
func (r *remote) progressOut() io.Writer {
	if r.output != defaultOutput {
		return r.ErrOrStderr()
	}
	return r.OutOrStdout()
}

// follow shows an operation's progress, and then the progress of any operation that supersedes it. It fails unless the
// last operation succeeds and is of the requested kind: an up that a destroy superseded has not done what was asked.
func (r *remote) follow(id string) (api.Operation, error) {
	out := r.progressOut()
	var requested status.Kind
	for {
		display := newProgress(out)
		op, err := r.Follow(r.Context(), id, display.show)
		display.close()
		if err != nil {
			return op, err
		}
		printSummary(out, op)
		requested = cmp.Or(requested, op.Kind)
		switch {
		case op.State == status.Succeeded && op.Kind == requested:
			return op, nil
		case op.State != status.Superseded:
			return op, errReported
		}
		id = op.SupersededBy
	}
}

// awaitAll waits for operations that run side by side, with a line for each and one summary. It fails unless all succeed.
// With --no-wait it prints their IDs.
func (r *remote) awaitAll(ids []string, idle int) error {
	out := r.progressOut()
	if r.noWait {
		for _, id := range ids {
			printf(out, "%s\n", id)
		}
		return nil
	}
	failed := 0
	for _, id := range ids {
		op, err := r.Await(r.Context(), id)
		requested := op.Kind
		for err == nil && op.State == status.Superseded {
			op, err = r.Await(r.Context(), op.SupersededBy)
		}
		switch {
		case err != nil:
			return err
		case op.Error != nil:
			failed++
			printf(out, "%s%s: %s failed: %s\n", op.Cluster, sandboxNote(op.Sandbox), op.Kind, plain(op.Error.Message))
		case op.State != status.Succeeded || op.Kind != requested:
			failed++
			printf(out, "%s%s: the %s was cancelled or superseded\n", op.Cluster, sandboxNote(op.Sandbox), requested)
		default:
			printSummary(out, op)
		}
	}
	printf(out, "%d succeeded, %d failed, %d needed no work\n", len(ids)-failed, failed, idle)
	if failed > 0 {
		return errReported
	}
	return nil
}
