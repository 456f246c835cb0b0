package cli

import (
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// rolloutPollInterval is how often a command that follows a rollout asks for its state.
const rolloutPollInterval = 250 * time.Millisecond

func rolloutsCommand() *cobra.Command {
	cmd := clientCommand(&cobra.Command{
		Use:   "rollouts [ID]",
		Short: "List the rollouts of platform tags, or show one",
		Long: `List the rollouts, or show one. Each change of the platform tags starts a rollout, which retags the
clusters in waves.`,
		Example: `  berth rollouts
  berth rollouts "$id"`,
		Args: cobra.MaximumNArgs(1),
	}, func(r *remote) error {
		if len(r.args) == 1 {
			return r.showRollout(r.args[0])
		}
		return r.listRollouts()
	})
	addPageFlags(cmd, allItems)
	cmd.AddCommand(pauseRolloutCommand(), resumeRolloutCommand(), abortRolloutCommand(), rolloutClustersCommand())
	return cmd
}

func (r *remote) showRollout(id string) error {
	if err := r.refuseFlags("an ID", "limit", "cursor"); err != nil {
		return err
	}
	rollout, err := r.Rollout(r.Context(), id)
	if err != nil {
		return err
	}
	return r.printRollout(rollout)
}

func (r *remote) listRollouts() error {
	rollouts, err := r.Rollouts(r.Context())
	if err != nil {
		return err
	}
	return printList(r, rollouts, []string{"ID", "STATE", "SUCCEEDED", "FAILED", "REFUSED", "BY"}, func(o api.Rollout) [][]string {
		return [][]string{{o.ID + sandboxNote(o.Sandbox), string(o.State), fmt.Sprint(o.Succeeded, "/", o.Total), strconv.Itoa(o.Failed), strconv.Itoa(o.Refused), o.RequestedBy}}
	})
}

func pauseRolloutCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:     "pause ID",
		Short:   "Pause a rollout",
		Long:    "Pause a rollout. The wave in progress finishes, and no further wave starts.",
		Example: `  berth rollouts pause "$id"`,
		Args:    cobra.ExactArgs(1),
	}, func(r *remote) error {
		rollout, err := r.PauseRollout(r.Context(), r.args[0])
		if err != nil {
			return err
		}
		return r.printRollout(rollout)
	})
}

func resumeRolloutCommand() *cobra.Command {
	cmd := clientCommand(&cobra.Command{
		Use:   "resume ID",
		Short: "Resume a paused rollout",
		Long: `Resume a paused rollout and follow it. The clusters that failed are tried again, and the budget of
failures starts anew.`,
		Example: `  berth rollouts resume "$id"`,
		Args:    cobra.ExactArgs(1),
	}, func(r *remote) error {
		rollout, err := r.ResumeRollout(r.Context(), r.args[0])
		if err != nil {
			return err
		}
		return r.followRollout(rollout)
	})
	addNoWaitFlag(cmd)
	return cmd
}

func abortRolloutCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:   "abort ID",
		Short: "End a rollout early",
		Long: `End a rollout after the wave in progress. Clusters that it has not reached keep their old tags;
berth tags -f FILE --restart reaches them later.`,
		Example: `  berth rollouts abort "$id"`,
		Args:    cobra.ExactArgs(1),
	}, func(r *remote) error {
		rollout, err := r.AbortRollout(r.Context(), r.args[0])
		if err != nil {
			return err
		}
		return r.printRollout(rollout)
	})
}

func rolloutClustersCommand() *cobra.Command {
	cmd := clientCommand(&cobra.Command{
		Use:     "clusters ID",
		Short:   "List a rollout's clusters",
		Long:    "List the clusters of a rollout, each with its state, its wave and the reason for any failure.",
		Example: `  berth rollouts clusters "$id"`,
		Args:    cobra.ExactArgs(1),
	}, func(r *remote) error {
		members, err := r.Members(r.Context(), r.args[0])
		if err != nil {
			return err
		}
		return printList(r, members, []string{"CLUSTER", "STATE", "WAVE", "MESSAGE"}, func(m api.Member) [][]string {
			return [][]string{{m.Cluster, string(m.State), strconv.Itoa(m.Wave), m.Message}}
		})
	})
	addPageFlags(cmd, allItems)
	return cmd
}

func describeRollout(r api.Rollout) string {
	text := fmt.Sprintf("rollout %s%s is %s in wave %d: %d of %d succeeded, %d failed, %d skipped, %d refused",
		r.ID, sandboxNote(r.Sandbox), r.State, r.Wave, r.Succeeded, r.Total, r.Failed, r.Skipped, r.Refused)
	if r.Message != "" {
		return text + "; " + plain(r.Message)
	}
	return text
}

// followRollout prints each change until the rollout stops running, and fails unless it has succeeded.
func (r *remote) followRollout(rollout api.Rollout) error {
	if r.noWait {
		return r.printRollout(rollout)
	}
	shown := ""
	for rollout.State == status.Running {
		if text := describeRollout(rollout); text != shown {
			shown = text
			printf(r.progressOut(), "%s\n", text)
		}
		time.Sleep(rolloutPollInterval)
		latest, err := r.Rollout(r.Context(), rollout.ID)
		if err != nil {
			return err
		}
		rollout = latest
	}
	if err := r.printRollout(rollout); err != nil {
		return err
	}
	if rollout.State != status.Succeeded {
		return errReported
	}
	return nil
}

func (r *remote) printRollout(rollout api.Rollout) error {
	return r.output.print(r.Command, rollout, func(w io.Writer) { printf(w, "%s\n", describeRollout(rollout)) })
}
