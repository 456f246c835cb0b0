// Package cli is berth's command line: flags, wiring and printing.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/automation/inspect"
	"github.com/berth-infra/berth/automation/plaincli"
	"github.com/berth-infra/berth/automation/sandbox"
)

// Wiring is what this package must not import.
type Wiring struct {
	Programs automation.Programs
	// Cloud is used without --sandbox.
	Cloud inspect.Cloud
}

// errReported is the error of a command that has already said what went wrong.
var errReported = errors.New("reported")

// exitCode is the error of a command that has said all, and ends with a code of its own.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

// Main runs the command line, and returns its exit code.
func Main(w Wiring) int {
	var err error
	switch args := os.Args[1:]; {
	case len(args) > 0 && args[0] == automation.SupervisorCommand:
		err = automation.Supervise(w.Programs, os.Stdin, os.Stdout)
	case len(args) > 2 && args[0] == sandbox.PluginCommand:
		err = serveSandboxProvider(args[1], args[2])
	case len(args) > 0 && args[0] == plaincli.ProgramCommand:
		return StackMain(w)
	default:
		err = root(w).ExecuteContext(context.Background())
	}
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if !errors.Is(err, errReported) {
		printf(os.Stderr, "berth: %s\n", plain(err.Error()))
	}
	return 1
}

func root(w Wiring) *cobra.Command {
	cmd := &cobra.Command{
		Use:           "berth",
		Short:         "Provision, keep and tear down the cloud ground under Kubernetes clusters",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, args []string) error {
			if err := checkArguments(cmd, args); err != nil {
				return err
			}
			return readEnvironment(cmd.Flags(), func(name string) bool { return isSetting(cmd, name) })
		},
	}
	cmd.AddCommand(serveCommand(w), validateCommand(), permissionsCommand(), sandboxCommand(), toolchainCommand())
	cmd.AddCommand(changeCommands()...)
	cmd.AddCommand(readCommands()...)
	cmd.AddCommand(pulumiCommand(w), envCommand(w), doctorCommand(w), versionCommand(), schemaCommand())
	cmd.AddCommand(tokensCommand(), auditCommand(), whoamiCommand())
	cmd.AddCommand(previewCommand(), paged(orphansCommand(), 0), tagsCommand(), paged(rolloutsCommand(), 0))
	watchFlags(cmd)
	return cmd
}

// isSetting reports whether a flag says where and as whom a command runs, and not what it does.
func isSetting(cmd *cobra.Command, flag string) bool {
	return cmd.Name() == "serve" || slices.Contains([]string{"server", "token", "ca-file", "data-dir", "database", "state", "sandbox", untestedFlag}, flag)
}

// readEnvironment gives each chosen flag that was left out the value of BERTH_<FLAG>.
func readEnvironment(flags *pflag.FlagSet, chosen func(name string) bool) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := "BERTH_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(variable); value != "" && !flag.Changed && chosen(flag.Name) {
			if setErr := flags.Set(flag.Name, value); setErr != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", variable, setErr))
			}
		}
	})
	return err
}

// dataDir is the value of --data-dir.
type dataDir string

func (d *dataDir) register(flags *pflag.FlagSet) {
	flags.StringVar((*string)(d), "data-dir", "", "where the server keeps its files (default $XDG_DATA_HOME/berth or ~/.local/share/berth)")
}

func (d *dataDir) path() (string, error) {
	if *d != "" {
		return filepath.Abs(string(*d))
	}
	if data := os.Getenv("XDG_DATA_HOME"); data != "" {
		return filepath.Abs(filepath.Join(data, "berth"))
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("there is no home directory to keep data in; give --data-dir: %w", err)
	}
	return filepath.Join(home, ".local", "share", "berth"), nil
}

func ignoreServerFlags(cmd *cobra.Command) {
	for _, name := range []string{"server", "token"} {
		cmd.Flags().String(name, "", "not needed; taken so that one set of flags serves every client command")
	}
}

func toolchainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "toolchain", Short: "Find or install the Pulumi CLI, and print its path", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			path, err := findCLI(cmd)
			if err == nil {
				printf(cmd.OutOrStdout(), "%s\n", path)
			}
			return err
		},
	}
	registerToolchain(cmd.Flags())
	return cmd
}

const untestedFlag = "allow-untested-pulumi"

// registerToolchain adds the flag that findCLI reads.
func registerToolchain(flags *pflag.FlagSet) {
	flags.Bool(untestedFlag, false, "use a later pulumi than "+automation.TestedCLIVersions()+", which berth is tested with")
}

func findCLI(cmd *cobra.Command) (string, error) {
	untested, err := cmd.Flags().GetBool(untestedFlag)
	if err != nil {
		return "", err
	}
	toolchain := automation.Toolchain{FromSource: os.Getenv("BERTH_TOOLCHAIN") == "source", AllowUntested: untested}
	return toolchain.Find(cmd.Context(), cmd.ErrOrStderr())
}
