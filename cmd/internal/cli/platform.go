package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/spec/status"
)

func tagsCommand() *cobra.Command {
	var file string
	var dryRun bool
	var options client.TagOptions
	cmd := waits(clientCommand("tags [-f FILE]", "Show the platform tags, or replace them and roll them out", cobra.NoArgs, func(r *remote) error {
		if file == "" {
			if dryRun || options.Restart {
				return errors.New("--dry-run and --restart need the tags; give them with -f")
			}
			return r.showTags()
		}
		body, err := readFile(r.Command, file)
		if err != nil {
			return err
		}
		if dryRun {
			return r.explain(file, r.dryRunTags(body))
		}
		rollout, err := r.SetPlatformTags(r.Context(), body, options)
		if err != nil {
			return r.explain(file, err)
		}
		switch {
		case rollout != nil:
			return r.followRollout(*rollout)
		case r.output != "":
			return r.showTags()
		}
		printf(r.OutOrStdout(), "the platform tags need no change\n")
		return nil
	}))
	cmd.Flags().StringVarP(&file, "file", "f", "", "{tags, aws, azure, strategy} in JSON or YAML, or - for standard input")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "say which clusters would change and which would be refused")
	cmd.Flags().BoolVar(&options.Restart, "restart", false, "start a rollout even if the tags are unchanged")
	return cmd
}

func (r *remote) showTags() error {
	tags, err := r.PlatformTags(r.Context())
	if err != nil {
		return err
	}
	return cmp.Or(r.output, "yaml").print(r.Command, tags, nil)
}

func (r *remote) dryRunTags(body []byte) error {
	result, err := r.DryRunPlatformTags(r.Context(), body)
	if err != nil {
		return err
	}
	return r.output.print(r.Command, result, func(w io.Writer) {
		rows := [][]string{{"CLUSTER", "WOULD", "WHY"}}
		for _, name := range result.Changed {
			rows = append(rows, []string{name, "change", ""})
		}
		for _, member := range result.Refused {
			rows = append(rows, []string{member.Cluster, "be refused", member.Message})
		}
		printTable(w, rows)
	})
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
func (r *remote) followRollout(rollout api.Rollout) (err error) {
	for shown := ""; rollout.State == status.Running && !r.noWait; time.Sleep(250 * time.Millisecond) {
		if text := describeRollout(rollout); text != shown {
			shown = text
			printf(r.progressOut(), "%s\n", text)
		}
		if rollout, err = r.Rollout(r.Context(), rollout.ID); err != nil {
			return err
		}
	}
	if !r.noWait && rollout.State != status.Succeeded {
		err = errReported
	}
	return errors.Join(err, r.printRollout(rollout))
}

func (r *remote) printRollout(rollout api.Rollout) error {
	return r.output.print(r.Command, rollout, func(w io.Writer) { printf(w, "%s\n", describeRollout(rollout)) })
}

func rolloutsCommand() *cobra.Command {
	cmd := clientCommand("rollouts [ID]", "List the rollouts of platform tags, or show one", cobra.MaximumNArgs(1), func(r *remote) error {
		if len(r.args) == 1 {
			if err := r.refuseFlags("an ID", "limit", "cursor"); err != nil {
				return err
			}
			rollout, err := r.Rollout(r.Context(), r.args[0])
			if err != nil {
				return err
			}
			return r.printRollout(rollout)
		}
		rollouts, err := r.Rollouts(r.Context())
		if err != nil {
			return err
		}
		return printList(r, rollouts, []string{"ID", "STATE", "SUCCEEDED", "FAILED", "REFUSED", "BY"}, func(o api.Rollout) [][]string {
			return [][]string{{o.ID + sandboxNote(o.Sandbox), string(o.State), fmt.Sprint(o.Succeeded, "/", o.Total), strconv.Itoa(o.Failed), strconv.Itoa(o.Refused), o.RequestedBy}}
		})
	})
	steer := func(use, short string, do func(*client.Client, context.Context, string) (api.Rollout, error), then func(*remote, api.Rollout) error) *cobra.Command {
		return clientCommand(use+" ID", short, cobra.ExactArgs(1), func(r *remote) error {
			rollout, err := do(r.Client, r.Context(), r.args[0])
			if err != nil {
				return err
			}
			return then(r, rollout)
		})
	}
	cmd.AddCommand(
		steer("pause", "Start no further wave", (*client.Client).PauseRollout, (*remote).printRollout),
		waits(steer("resume", "Go on, with a fresh failure budget", (*client.Client).ResumeRollout, (*remote).followRollout)),
		steer("abort", "End a rollout where it is", (*client.Client).AbortRollout, (*remote).printRollout),
		paged(clientCommand("clusters ID", "List a rollout's clusters", cobra.ExactArgs(1), func(r *remote) error {
			members, err := r.Members(r.Context(), r.args[0])
			if err != nil {
				return err
			}
			return printList(r, members, []string{"CLUSTER", "STATE", "WAVE", "MESSAGE"}, func(m api.Member) [][]string {
				return [][]string{{m.Cluster, string(m.State), strconv.Itoa(m.Wave), m.Message}}
			})
		}), 0),
	)
	return cmd
}
