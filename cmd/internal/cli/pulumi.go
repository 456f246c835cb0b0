package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"

	"al.essio.dev/pkg/shellescape"
	"github.com/google/uuid"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/automation/plaincli"
	"github.com/berth-infra/berth/automation/sandbox"
	"github.com/berth-infra/berth/stacks/spec/access"
)

// StackMain runs a cluster's program for the plain pulumi CLI, and returns its exit code.
func StackMain(w Wiring) int {
	// The plugins decide which cloud the run writes to, so they also decide which one it reads.
	if dir, ok := sandbox.Installed(os.Getenv("PULUMI_HOME")); ok {
		cloud, err := sandbox.Open(context.Background(), dir)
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
	cmd := &cobra.Command{Use: "pulumi NAME -- ARGS...", Short: "Run the pulumi CLI on a cluster's stack", Args: cobra.MinimumNArgs(2)}
	l := newLocal(cmd)
	unsafe := cmd.Flags().Bool("unsafe", false, "allow a subcommand that writes; it holds the cluster's lease")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if dir := l.untouched(); dir != "" {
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

func envCommand(w Wiring) *cobra.Command {
	cmd := &cobra.Command{
		Use: "env", Short: "Print shell exports that let the plain pulumi CLI reach the same state and plugins", Args: cobra.NoArgs,
		Example: `  eval "$(berth env)"`,
	}
	l := newLocal(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		release, err := l.wire(cmd, w)
		if err != nil {
			return err
		}
		defer release()
		variables, err := l.config.Environment()
		if err != nil {
			return err
		}
		// The CLI prefers this one to the file.
		printf(cmd.OutOrStdout(), "unset PULUMI_CONFIG_PASSPHRASE\n")
		for _, variable := range variables {
			name, value, _ := strings.Cut(variable, "=")
			printf(cmd.OutOrStdout(), "export %s=%s\n", name, shellescape.Quote(value))
		}
		printf(cmd.OutOrStdout(), "export PATH=%s:\"$PATH\"\n", shellescape.Quote(filepath.Dir(l.config.CLI)))
		return nil
	}
	return cmd
}
