package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/berth-infra/berth/automation"
)

func toolchainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "toolchain",
		Short: "Find or install the Pulumi CLI, and print its path",
		Long: `Print the path of the Pulumi CLI that berth runs. berth looks beside its own executable, on PATH and
in the user's cache, and installs the CLI in the cache if it finds no version that it is tested
with.`,
		Example: "  berth toolchain",
		Args:    cobra.NoArgs,
	}
	registerToolchain(cmd.Flags())
	var out output
	out.register(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		path, err := findCLI(cmd)
		if err != nil {
			return err
		}
		found := struct {
			Path string `json:"path"`
		}{path}
		return out.print(cmd, found, func(w io.Writer) { printf(w, "%s\n", path) })
	}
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
		return "", fmt.Errorf("reading --%s: %w", untestedFlag, err)
	}
	toolchain := automation.Toolchain{FromSource: os.Getenv("BERTH_TOOLCHAIN") == "source", AllowUntested: untested}
	return toolchain.Find(cmd.Context(), cmd.ErrOrStderr())
}
