package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/server/client"
)

// defaultHistoryLimit is how many revisions are listed without --limit.
const defaultHistoryLimit = 20

func historyCommand() *cobra.Command {
	cmd := clientCommand(&cobra.Command{
		Use:   "history NAME",
		Short: "List who changed a cluster's spec, when, why and how",
		Long: `List a cluster's revisions, newest first, each with how it differs from the one before. With -o, each
has its whole spec. The history outlives the cluster.`,
		Example: `  berth history dev
  berth history dev --limit 0 -o yaml`,
		Args: cobra.ExactArgs(1),
	}, func(r *remote) error {
		revisions, err := r.Revisions(r.Context(), r.args[0])
		if err != nil {
			return err
		}
		return printPage(r, revisions, func(w io.Writer) {
			for i, revision := range revisions {
				if i > 0 && revision.UID != revisions[i-1].UID {
					printf(w, "\nAn earlier cluster of this name, since deleted:\n")
				}
				printRevision(w, revision)
			}
		})
	})
	addPageFlags(cmd, defaultHistoryLimit)
	return cmd
}

func printRevision(w io.Writer, revision api.Revision) {
	line := fmt.Sprintf("generation %d at %s by %s", revision.Generation, revision.CreatedAt.Format(time.RFC3339), cmp.Or(revision.RequestedBy, "someone"))
	if revision.Plan != "" {
		line += ", in plan " + revision.Plan
	}
	if revision.Rollout != "" {
		line += ", in rollout " + revision.Rollout
	}
	printf(w, "%s\n", plain(line))
	for text := range strings.Lines(revision.Message) {
		printf(w, "  # %s\n", plain(strings.TrimSpace(text)))
	}
	for _, difference := range revision.Differences {
		printf(w, "  %s\n", plain(differenceLine(difference)))
	}
}

func rollbackCommand() *cobra.Command {
	var options client.WriteOptions
	var generation int64
	var dryRun bool
	cmd := clientCommand(&cobra.Command{
		Use:   "rollback NAME --to GENERATION",
		Short: "Apply the spec and the labels that a cluster had before",
		Long: `Apply an earlier generation as a new change, and follow the operation until it ends. Like any change,
it is refused if it would delete or replace resources, unless you give --allow-destructive. What has
been deleted since is made anew, with new IDs.`,
		Example: `  berth rollback dev --to 3 --dry-run
  berth rollback dev --to 3 --message "The new role broke the backups"`,
		Args: cobra.ExactArgs(1),
	}, func(r *remote) error {
		name := r.args[0]
		if generation < 1 {
			return fmt.Errorf("--to is %d; give a generation that berth history %s lists", generation, name)
		}
		if dryRun {
			op, err := r.PreviewRollback(r.Context(), name, generation)
			return r.dryRun(name, op, err)
		}
		written, err := r.Rollback(r.Context(), name, generation, options)
		if err != nil {
			return r.explain(name, err)
		}
		return r.finishWrite(written)
	})
	cmd.Flags().Int64Var(&generation, "to", 0, "the generation to go back to")
	_ = cmd.MarkFlagRequired("to") // It was just defined.
	addNoWaitFlag(cmd)
	addWriteFlags(cmd, &options)
	addDryRunFlag(cmd, &dryRun)
	return cmd
}
