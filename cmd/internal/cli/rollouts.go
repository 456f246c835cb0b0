package cli

import (
	"cmp"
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
		Short: "List, start and steer rollouts",
		Long: `List the rollouts, or show one. A rollout takes a patch, or a change of the platform tags, to many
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
	addGroup(cmd, "steer", "Start and steer:", startRolloutCommand(), pauseRolloutCommand(), resumeRolloutCommand(), abortRolloutCommand())
	addGroup(cmd, "inspect", "Inspect:", rolloutClustersCommand())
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
	return printList(r, rollouts, []string{"ID", "STATE", "SUCCEEDED", "FAILED", "REFUSED", "BY", "OF"}, func(o api.Rollout) [][]string {
		return [][]string{{
			o.ID + sandboxNote(o.Sandbox), string(o.State), fmt.Sprint(o.Succeeded, "/", o.Total), strconv.Itoa(o.Failed), strconv.Itoa(o.Refused),
			o.RequestedBy, cmp.Or(o.Selector, "the platform tags"),
		}}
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
		Long: `End a rollout after the wave in progress. Clusters that it has not reached stay as they are. To
reach them later, start the same patch again, or run berth tags -f FILE --restart.`,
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

// followRollout prints each wave until the rollout stops running, and fails unless it has succeeded. A patch that was
// only refused has not.
func (r *remote) followRollout(rollout api.Rollout) error {
	if r.noWait {
		return r.printRollout(rollout)
	}
	shown := -1
	for rollout.State == status.Running {
		if rollout.Wave != shown {
			shown = rollout.Wave
			printf(r.progressOut(), "%s\n", describeRollout(rollout))
		}
		time.Sleep(rolloutPollInterval)
		latest, err := r.Rollout(r.Context(), rollout.ID)
		if err != nil {
			return err
		}
		rollout = latest
	}
	if err := cmp.Or(r.printPassedOver(rollout), r.printRollout(rollout)); err != nil {
		return err
	}
	tookNowhere := rollout.Patch != nil && rollout.Refused > 0 && rollout.Succeeded == 0
	if rollout.State != status.Succeeded || tookNowhere {
		return errReported
	}
	return nil
}

// printPassedOver names the clusters that a rollout has not changed, since it can succeed without them.
func (r *remote) printPassedOver(rollout api.Rollout) error {
	if rollout.Failed+rollout.Refused+rollout.Skipped == 0 {
		return nil
	}
	members, err := r.Members(r.Context(), rollout.ID)
	for _, member := range members {
		if member.State == status.Failed || member.State == status.Refused || member.State == status.Skipped {
			printf(r.progressOut(), "%s %s: %s\n", member.Cluster, member.State, plain(member.Message))
		}
	}
	return err
}

func (r *remote) printRollout(rollout api.Rollout) error {
	return r.output.print(r.Command, rollout, func(w io.Writer) { printf(w, "%s\n", describeRollout(rollout)) })
}
