package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/document"
)

func startRolloutCommand() *cobra.Command {
	var request api.RolloutRequest
	var selectors []string
	var file *string
	var dryRun bool
	cmd := clientCommand(&cobra.Command{
		Use:   "start -l SELECTOR -f PATCH",
		Short: "Take a patch to many clusters, in waves",
		Long: `Patch every cluster that a selector matches, in waves, and follow the rollout. A list whose entries
have names, such as identity.roles, is merged by those, and {name: NAME, $patch: delete} removes an
entry. Any other list is replaced. A cluster that would lose something is refused, and holds up no other.

Change the clusters' files too: applying a file that lacks the patch undoes it.`,
		Example: `  berth rollouts start -l env=prod -f backup-role.yaml --dry-run
  berth rollouts start -l env=prod -f backup-role.yaml --message "Back up every cluster"`,
		Args: cobra.NoArgs,
	}, func(r *remote) error {
		data, err := readFile(r.Command, *file)
		if err != nil {
			return err
		}
		patch, faults := document.ReadPatch(data)
		if len(faults) > 0 {
			return r.explain(*file, invalid(faults))
		}
		request.Patch = patch
		request.Selector = strings.Join(selectors, ",")
		if dryRun {
			return r.dryRunRollout(request)
		}
		if r.output == markdownOutput {
			return errors.New("-o markdown is for --dry-run; use json or yaml")
		}
		rollout, err := r.StartRollout(r.Context(), request)
		if err != nil {
			return err
		}
		return r.followRollout(rollout)
	})
	file = fileFlag(cmd, "a JSON merge patch of a cluster, in JSON or YAML")
	flags := cmd.Flags()
	flags.StringArrayVarP(&selectors, "label", "l", nil, "the clusters, as a Kubernetes selector such as env=prod; repeatable")
	_ = cmd.MarkFlagRequired("label") // It was just defined.
	flags.BoolVar(&dryRun, "dry-run", false, "group the clusters by what would happen to them, and change nothing")
	flags.IntVar(&request.Strategy.FirstWave, "first-wave", 0, "how many clusters go first (default 1)")
	flags.IntVar(&request.Strategy.MaxWave, "max-wave", 0, "how far the waves may double (default 25)")
	flags.IntVar(&request.Strategy.MaxFailures, "max-failures", 0, "how many clusters may fail before the rollout pauses")
	addNoWaitFlag(cmd)
	allowMarkdown(cmd)
	return cmd
}

func (r *remote) dryRunRollout(request api.RolloutRequest) error {
	foreseen, err := r.DryRunRollout(r.Context(), request)
	if err != nil {
		return err
	}
	return r.printFleetChange(foreseen, fleetReport{FleetChange: foreseen, title: "rollout over " + plain(request.Selector)})
}
