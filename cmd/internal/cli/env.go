package cli

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"
)

// overridingVariable is the variable that the Pulumi CLI prefers to the passphrase's file, so it must be unset.
const overridingVariable = "PULUMI_CONFIG_PASSPHRASE"

func envCommand(w Wiring) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "env",
		Short: "Print shell exports for the plain pulumi CLI",
		Long: `Print the shell commands that let the plain pulumi CLI use the server's state, passphrase and
plugins. With -o, print the variables as an object, in which null marks a variable to unset.`,
		Example: `  eval "$(berth env)"
  berth env -o json`,
		Args: cobra.NoArgs,
	}
	l := newLocal(cmd)
	var out output
	out.register(cmd)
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
		cliDir := filepath.Dir(l.config.CLI)
		return out.print(cmd, variableValues(variables, cliDir), func(w io.Writer) { printExports(w, variables, cliDir) })
	}
	return cmd
}

// printExports writes NAME=VALUE pairs as commands for a POSIX shell, and puts cliDir first on the shell's PATH.
func printExports(w io.Writer, variables []string, cliDir string) {
	printf(w, "unset %s\n", overridingVariable)
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		printf(w, "export %s=%s\n", name, shellescape.Quote(value))
	}
	printf(w, "export PATH=%s:\"$PATH\"\n", shellescape.Quote(cliDir))
}

// variableValues returns the values that the commands of printExports would set. A variable to unset is nil.
func variableValues(variables []string, cliDir string) map[string]*string {
	values := map[string]*string{overridingVariable: nil}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		values[name] = &value
	}
	path := cliDir + ":" + os.Getenv("PATH")
	values["PATH"] = &path
	return values
}
