package plaincli

import (
	"fmt"
	"slices"
	"strings"
)

// The CLI is kept on one stack by PULUMI_STACK, and inherits none of the variables that would choose another stack or
// backend. That leaves its arguments. The lists here follow the CLI's own declarations, and a command that is on
// neither of the first two is refused, so a new command is safe until someone has read what it does.
var (
	// openCommands stay on the selected stack whatever operands follow them. So do the readers, apart from preview.
	openCommands = []string{
		"import", "plugin install", "logs decrypt",
		"config set", "config set-all", "config remove", "config rm", "config delete", "config remove-all", "config rm-all", "config delete-all", "config refresh",
		"stack import", "stack change-secrets-provider", "stack tag set", "stack tag remove", "stack tag rm", "stack tag delete",
		"state get", "state remove", "state rm", "state delete", "state edit", "state update", "state modify", "state rename", "state repair",
		"state promote", "state protect", "state unprotect", "state taint", "state untaint",
	}
	// closedCommands stay on it only without an operand, which would be a stack, a template or a repository. So do the groups.
	closedCommands = []string{
		"up", "update", "preview", "pre", "refresh", "destroy", "down", "dn", "cancel", "stack remove", "stack rm", "stack delete", "state",
	}

	// valueFlags are the closed commands' flags that take the next argument as their value, beside the settings.
	valueFlags = []string{
		"--config", "--message", "--target", "--exclude", "--replace", "--target-replace", "--parallel", "--output", "--plan", "--save-plan",
		"--import-file", "--import-pending-creates", "--policy-pack", "--policy-pack-config", "--secrets-provider", "--override-env",
		"--event-log", "--coherence-window", "--exec-kind", "--exec-agent", "--client", "--tracing-header",
	}
	// escapingFlags choose another stack, project or configuration.
	escapingFlags = []string{"--stack", "--cwd", "--config-file", "--remote"}
)

// These are the short forms of valueFlags and of escapingFlags.
const valueLetters, escapingLetters = "cmptvx", "sC"

// checkScope refuses arguments with which the CLI could act on anything but the cluster's stack.
func (i Invocation) checkScope() error {
	refuse := func(what, remedy string) error {
		return fmt.Errorf("%s would leave the stack of %s; %s, or use berth env and pulumi itself", what, i.Cluster, remedy)
	}
	for _, arg := range i.Args {
		flag, _, _ := strings.Cut(arg, "=")
		if slices.Contains(escapingFlags, flag) {
			return refuse(flag, "leave it out")
		}
		// Which letters of -abc are flags and which a value depends on the command, so every letter counts as a flag.
		if isShort(flag) && strings.ContainsAny(flag, escapingLetters) {
			return refuse(flag, "leave out -s and -C, and write a value apart from its flag")
		}
	}
	words, rest := i.words()
	if isHelp(rest) {
		return nil
	}
	closed := longestCommand(slices.Concat(closedCommands, groups), words)
	if open := longestCommand(slices.Concat(openCommands, readers), words); len(open) > len(closed) {
		return nil
	}
	operands := slices.Concat(words[len(closed):], operandsOf(rest))
	if len(operands) == 0 {
		return nil
	}
	command := strings.Join(slices.Concat([]string{"pulumi"}, closed, operands[:1]), " ")
	if len(words) == len(closed) && slices.Contains(groups, strings.Join(closed, " ")) {
		return refuse(command+", after flags that are not its own,", "put those flags last")
	}
	return refuse(command, "give a command that works on the selected stack, and name no other")
}

func isShort(arg string) bool { return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") }

func isHelp(flags []string) bool {
	return len(flags) == 1 && (flags[0] == "--help" || flags[0] == "-h")
}

// longestCommand returns the words of the longest command with which words begin, or none.
func longestCommand(commands, words []string) (longest []string) {
	for _, command := range commands {
		fields := strings.Fields(command)
		if len(fields) > len(longest) && len(fields) <= len(words) && slices.Equal(fields, words[:len(fields)]) {
			longest = fields
		}
	}
	return longest
}

// operandsOf returns the arguments of a closed command that are neither flags nor their values.
func operandsOf(args []string) (operands []string) {
	for n := 0; n < len(args); n++ {
		switch arg := args[n]; {
		case arg == "--":
			return append(operands, args[n+1:]...)
		case arg == "-" || !strings.HasPrefix(arg, "-"):
			operands = append(operands, arg)
		case slices.Contains(valueFlags, arg) || slices.Contains(settings, arg):
			n++
		case isShort(arg) && !strings.Contains(arg, "=") && strings.IndexAny(arg, valueLetters) == len(arg)-1:
			n++
		}
	}
	return operands
}
