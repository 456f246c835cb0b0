package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// pflag keeps the last value of a repeated flag, and an empty value reads like an absent flag. Either would run a
// command without something that its author wrote, such as the --if-match or the --token of an unset variable.

// watchedValue is a flag's value that remembers each text that it was given.
type watchedValue struct {
	pflag.Value
	given []string
}

func (v *watchedValue) Set(text string) error {
	v.given = append(v.given, text)
	return v.Value.Set(text)
}

// watchFlags prepares the flags of a command and its subcommands for checkArguments. Refusing within Set would
// break completion, for which cobra parses the flags twice.
func watchFlags(cmd *cobra.Command) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		flag.Value = &watchedValue{Value: flag.Value}
		// pflag leaves a zero default out of the help only if it knows the value's type, or the default is empty.
		if flag.DefValue == "[]" || flag.DefValue == "0s" {
			flag.DefValue = ""
		}
	})
	for _, sub := range cmd.Commands() {
		watchFlags(sub)
	}
}

// checkArguments refuses an empty argument or flag, and a flag that is repeated although it takes one value. Settings
// and -o may be repeated, since aliases and deployments override those by appending.
func checkArguments(cmd *cobra.Command, args []string) error {
	own := args
	if dash := cmd.ArgsLenAtDash(); dash >= 0 && cmd.Name() == "pulumi" {
		own = args[:dash]
	}
	if cmd.Name() != cobra.ShellCompRequestCmd && slices.ContainsFunc(own, isBlank) {
		return fmt.Errorf("an argument is empty; write it as %s", cmd.UseLine())
	}
	var faults []string
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if fault := flagFault(cmd, flag); fault != "" {
			faults = append(faults, "--"+flag.Name+" "+fault)
		}
	})
	if len(faults) > 0 {
		return errors.New(strings.Join(faults, "\n"))
	}
	return nil
}

func flagFault(cmd *cobra.Command, flag *pflag.Flag) string {
	value, watched := flag.Value.(*watchedValue)
	if !watched {
		return ""
	}
	_, isList := value.Value.(pflag.SliceValue)
	// An empty list, as in --contexts '', allows nothing. An empty list of labels would allow everything.
	mayBeEmpty := value.Type() == "stringSlice" && flag.Name != "label"
	switch {
	case !mayBeEmpty && slices.ContainsFunc(value.given, isBlank):
		return "is empty; give it a value, or leave it out"
	case len(value.given) > 1 && !isList && !isSetting(cmd, flag.Name) && flag.Name != "output":
		return fmt.Sprintf("is given %d times, and %s takes one; give it once", len(value.given), cmd.CommandPath())
	}
	return ""
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// refuseFlags fails if any of the named flags was given. with names the argument or flag that makes them pointless.
func (r *remote) refuseFlags(with string, names ...string) error {
	for _, name := range names {
		if r.Flags().Changed(name) {
			return fmt.Errorf("--%s has no effect with %s; leave one of them out", name, with)
		}
	}
	return nil
}

// keyValues reads the KEY=VALUE pairs of a flag.
func keyValues(flag string, pairs []string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || key == "" || strings.HasSuffix(key, "!") {
			return nil, fmt.Errorf("%s %q is not a pair; write it as KEY=VALUE", flag, pair)
		}
		if _, repeated := values[key]; repeated {
			return nil, fmt.Errorf("%s gives %s twice; keep one", flag, key)
		}
		values[key] = value
	}
	return values, nil
}
