package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"os/user"
	"syscall"

	"github.com/google/uuid"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/automation/plaincli"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/clouds/sims"
	"github.com/berth-infra/berth/stacks/spec/access"
)

// StackMain runs a cluster's program for the plain pulumi CLI, and returns its exit code.
func StackMain(w Wiring) int {
	// The plugins decide which cloud the run writes to, so they also decide which one it reads.
	if dir, ok := sandbox.Installed(os.Getenv("PULUMI_HOME"), sims.All()); ok {
		cloud, err := sandbox.Open(context.Background(), dir, sims.All())
		if err != nil {
			printf(os.Stderr, "berth: %s\n", err)
			return 1
		}
		defer func() { _ = cloud.Close() }() // It was only read.
		w.Cloud = cloud
	}
	pulumi.Run(plaincli.StackProgram(w.Programs, w.Cloud))
	return 0
}

func pulumiCommand(w Wiring) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pulumi NAME -- ARGS...",
		Short: "Run the pulumi CLI on a cluster's stack",
		Long: `Run the pulumi CLI on a cluster's stack, with the cluster's current spec and your own cloud
credentials. This works on the server's data directory and database, whether or not the server runs.
Subcommands that write need --unsafe, since berth's guards do not apply to them.`,
		Example: `  berth pulumi dev -- preview --diff
  berth pulumi dev -- stack output --json
  berth pulumi dev --unsafe -- refresh --yes`,
		Args: cobra.MinimumNArgs(2),
	}
	l := newLocal(cmd)
	unsafe := cmd.Flags().Bool("unsafe", false, "allow a subcommand that writes; it holds the cluster's lease")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if dir := l.unusedDir(); dir != "" {
			return fmt.Errorf("no server has used %s; give the server's own with --data-dir", dir)
		}
		release, err := l.wire(cmd, w)
		if err != nil {
			return err
		}
		defer release()
		ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGTERM)
		defer stop()
		service, err := automation.Open(ctx, l.config)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, service.Close()) }()
		invocation := plaincli.Invocation{
			Cluster: args[0], Args: args[1:], Unsafe: *unsafe, Stdin: cmd.InOrStdin(), Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr(),
		}
		// Flags are left out of the record, since a config value may be a secret.
		caller := automation.Caller{
			// Whoever can open the data directory has all that an admin has.
			Caller:    access.Caller{Name: localUser(), Grant: access.Grant{Role: access.Admin}},
			RequestID: uuid.Must(uuid.NewV7()).String(),
			Request:   "pulumi " + invocation.Command(),
		}
		err = service.Pulumi(ctx, caller, invocation)
		if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 {
			return exitCode(exit.ExitCode())
		}
		return err
	}
	return cmd
}

func localUser() string {
	if current, err := user.Current(); err == nil {
		return "local:" + current.Username
	}
	return "local"
}
