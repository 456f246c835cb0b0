package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// isSetting reports whether a flag says where and as whom a command runs, and not what it does.
func isSetting(cmd *cobra.Command, flag string) bool {
	return cmd.Name() == "serve" || slices.Contains([]string{"server", "token", "ca-file", "data-dir", "database", "state", "sandbox", untestedFlag}, flag)
}

// readEnvironment gives each chosen flag that was left out the value of BERTH_<FLAG>.
func readEnvironment(flags *pflag.FlagSet, chosen func(name string) bool) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := "BERTH_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		value := os.Getenv(variable)
		if value == "" || flag.Changed || !chosen(flag.Name) {
			return
		}
		if setErr := flags.Set(flag.Name, value); setErr != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", variable, setErr))
		}
	})
	return err
}

// dataDir is the value of --data-dir.
type dataDir string

func (d *dataDir) register(flags *pflag.FlagSet) {
	flags.StringVar((*string)(d), "data-dir", "", "where the server keeps its files (default $XDG_DATA_HOME/berth or ~/.local/share/berth)")
}

// path returns the absolute path of the directory, or of the default directory if the flag was not given.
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

// ignoreServerFlags lets a command that needs no server accept --server and --token, so that a script can pass the same
// flags to every command.
func ignoreServerFlags(cmd *cobra.Command) {
	for _, name := range []string{"server", "token"} {
		cmd.Flags().String(name, "", "not needed; taken so that one set of flags serves every client command")
	}
}
