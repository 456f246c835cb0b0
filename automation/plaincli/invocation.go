package plaincli

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
)

// Invocation is a run of the plain CLI on a cluster's stack.
type Invocation struct {
	Cluster string
	Args    []string
	// Unsafe allows a subcommand that writes.
	Unsafe         bool
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

var (
	// readers are the CLI's commands that write nothing, whatever follows them.
	readers = []string{
		"preview", "pre", "about", "version", "whoami", "help", "logs ls", "logs list", "plugin ls", "plugin list", "project ls", "project list",
		"config get", "config env ls", "config env list", "stack get", "stack ls", "stack list", "stack output", "stack export", "stack graph",
		"stack history", "stack hist", "stack tag get", "stack tag ls", "stack tag list",
	}
	// groups write nothing unless a subcommand follows.
	groups = []string{"", "config", "config env", "logs", "plugin", "project", "stack", "stack tag"}
	// runners run the program.
	runners = []string{"up", "update", "preview", "pre"}

	// switches and settings are the flags that every command takes, without a value and with one.
	switches = []string{"--non-interactive", "--emoji", "-e", "--fully-qualify-stack-names", "-Q", "--disable-integrity-checking", "--logflow", "--logtostderr"}
	settings = []string{"--color", "--verbose", "-v", "--tracing", "--otel-traces", "--profiling", "--memprofilerate"}
	// pathFlags take a path as their value.
	pathFlags = []string{"--file", "--save-plan", "--plan", "--event-log", "--import-file", "--policy-pack"}
)

// words are the arguments that are no flags, up to a flag that may or may not take the next one as its value.
// rest begins with that flag.
func (i Invocation) words() (words, rest []string) {
	for n := 0; n < len(i.Args); n++ {
		switch arg := i.Args[n]; {
		case !strings.HasPrefix(arg, "-"):
			words = append(words, arg)
		case slices.Contains(settings, arg):
			n++
		case !slices.Contains(switches, arg) && !strings.Contains(arg, "="):
			return words, i.Args[n:]
		}
	}
	return words, nil
}

// Command is the CLI's command, such as up, without its flags and arguments. It is empty if the command is in doubt.
func (i Invocation) Command() string {
	if words, _ := i.words(); len(words) > 0 {
		return words[0]
	}
	return ""
}

// writes reports whether the command may write. In doubt it reports true.
func (i Invocation) writes() bool {
	words, rest := i.words()
	if isHelp(rest) || longestCommand(readers, words) != nil {
		return false
	}
	more := slices.ContainsFunc(rest, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	return more || !slices.Contains(groups, strings.Join(words, " "))
}

// arguments returns the arguments with every path made absolute. The CLI runs in a temporary project, where a
// relative path would not find the user's files, or would lose them.
func (i Invocation) arguments() ([]string, error) {
	args := make([]string, len(i.Args))
	for n, arg := range i.Args {
		prefix, path, isPath := i.pathAt(n)
		if !isPath {
			args[n] = arg
			continue
		}
		absolute, err := filepath.Abs(path)
		if err != nil {
			return nil, fmt.Errorf("finding %s: %w", path, err)
		}
		args[n] = prefix + absolute
	}
	return args, nil
}

// pathAt returns the path in the nth argument if it has one, and any flag that is joined to the path.
func (i Invocation) pathAt(n int) (prefix, path string, isPath bool) {
	arg := i.Args[n]
	if flag, value, joined := strings.Cut(arg, "="); joined && slices.Contains(pathFlags, flag) {
		return flag + "=", value, true
	}
	if n == 0 {
		return "", "", false
	}
	previous := i.Args[n-1]
	before, _ := Invocation{Args: i.Args[:n]}.words()
	graphFile := slices.Equal(before, []string{"stack", "graph"}) && previous == "graph" && !strings.HasPrefix(arg, "-")
	return "", arg, graphFile || slices.Contains(pathFlags, previous)
}
