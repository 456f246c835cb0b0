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
	return clientCommand(cmd, func(r *remote) error {
		op, err := start(r)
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
	})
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
